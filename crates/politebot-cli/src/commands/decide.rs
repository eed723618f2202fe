//! `stop`, `resume` and `opt-out`.

use politebot::gate::{OperatorError, Scope};
use politebot::{Decision, Operator, Site};
use serde_json::json;

use crate::args::{Global, Person, SiteOrAll};
use crate::exit::{Exit, Fault, Outcome};
use crate::output::{Output, note};

fn open(global: &Global, person: &Person) -> Outcome<(Operator, Decision)> {
    let (decision, policy) =
        (Decision::new(&person.by, &person.reason).map_err(Fault::usage)?, global.load_policy()?);
    if let Some(path) = global.missing_state()? {
        note(format_args!(
            "Starting a new state at {}. A bot that uses another will not see this.",
            path.display()
        ));
    }
    Ok((Operator::new(policy, global.store()?), decision))
}

/// A hold on a mistyped name would leave the real site crawled.
fn warn_if_unknown(operator: &Operator, site: &Site) -> Outcome<()> {
    let is_listed = operator.policy().site(site).settings().is_some();
    if !is_listed && operator.log(Some(site), None, None).next().transpose()?.is_none() {
        note(format_args!("{site} is in neither the policy nor the log. Is it spelt right?"));
    }
    Ok(())
}

fn confirm(
    operator: &Operator,
    site: Option<&Site>,
    changed: bool,
    text: String,
    out: &mut Output,
) -> Outcome {
    let state =
        site.map(|site| operator.status(site)).transpose()?.map(|status| status.state.as_str());
    out.row(json!({ "site": site.map(Site::as_str), "state": state, "changed": changed }), || {
        text
    })?;
    Ok(Exit::Done)
}

pub fn stop(
    global: &Global,
    SiteOrAll { site, person, .. }: &SiteOrAll,
    out: &mut Output,
) -> Outcome {
    if let Some(word) = site.as_ref().filter(|site| site.is_top_level()) {
        return Err(Fault::usage(format!("{word:?} is not a site's host. --all stops every site")));
    }
    let (operator, decision) = open(global, person)?;
    site.iter().try_for_each(|site| warn_if_unknown(&operator, site))?;
    let changed = site
        .as_ref()
        .map_or_else(|| operator.stop_all(&decision), |site| operator.stop(site, &decision))?;
    let (name, already) = (
        site.as_ref().map_or("Every site", Site::as_str),
        if changed { "is" } else { "was already" },
    );
    confirm(
        &operator,
        site.as_ref(),
        changed,
        format!("{name} {already} stopped, until a person resumes it."),
        out,
    )
}

pub fn opt_out(global: &Global, site: &Site, person: &Person, out: &mut Output) -> Outcome {
    let (operator, decision) = open(global, person)?;
    let changed = operator.opt_out(site, &decision).map_err(|error| match error {
        OperatorError::Store(error) => error.into(),
        other => Fault::usage(other),
    })?;
    warn_if_unknown(&operator, site)?;
    let text = format!(
        "{site} and its subdomains have opted out. The next crawl of them reports their products as removed."
    );
    confirm(&operator, Some(site), changed, text, out)
}

pub fn resume(
    global: &Global,
    SiteOrAll { site, person, .. }: &SiteOrAll,
    out: &mut Output,
) -> Outcome {
    let (operator, decision) = open(global, person)?;
    let lifted = match site {
        Some(site) => operator.resume(site, &decision)?,
        None => operator.resume_all(&decision)?.into_iter().collect(),
    };
    let name = site.as_ref().map_or("every site", Site::as_str);
    let causes = lifted.iter().map(|hold| hold.cause.to_string()).collect::<Vec<_>>().join("; ");
    let text = if lifted.is_empty() {
        format!("There was no stop on {name} itself.")
    } else {
        format!("Lifted the hold on {name} ({causes}).")
    };
    confirm(&operator, site.as_ref(), !lifted.is_empty(), text, out)?;
    match site
        .as_ref()
        .map(|site| operator.status(site))
        .transpose()?
        .and_then(|status| status.hold)
    {
        Some((scope, hold)) => Err(Fault::failed(format!(
            "{name} is still on hold ({}): `{}` lifts that",
            hold.cause,
            resume_command(global, &scope)
        ))),
        None => Ok(Exit::Done),
    }
}

pub fn resume_command(global: &Global, scope: &Scope) -> String {
    let target = match scope {
        Scope::Site(site) | Scope::Domain(site) if site.as_str().starts_with('[') => {
            format!("'{site}'")
        }
        Scope::Site(site) | Scope::Domain(site) => site.to_string(),
        Scope::Everything => "--all".into(),
    };
    format!("{} resume {target} --by NAME --reason TEXT", global.command())
}
