use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use politebot::Policy;
use politebot::auth::{Directory, DirectoryUrl, Key, directory_response, objections};
use politebot::client::{DirectoryFetcher, Resolver, reqwest};
use politebot::gate::{Clock, format_time};
use serde_json::{Value, json};

use crate::args::{Global, KeyCommand};
use crate::exit::{Exit, Fault, InFile, Outcome};
use crate::output::{Output, note};

/// How long verifiers may cache the directory, and so how long a rotation takes.
const MAX_AGE: Duration = Duration::from_secs(86_400);

pub fn run(global: &Global, command: KeyCommand, out: &mut Output) -> Outcome {
    match command {
        KeyCommand::New { file } => new(&file, out)?,
        KeyCommand::Directory { output: None, .. } => {
            let (keys, url) = published(&global.load_policy()?)?;
            print_json(&Directory::new(keys.iter().map(Key::public)).to_json(), out)?;
            if !out.json {
                note(format_args!(
                    "Publish this at {url}. With --output FOLDER you get the file and the signed headers that it needs."
                ));
            }
        }
        KeyCommand::Directory { output: Some(folder), valid_for } => {
            write_directory(&global.load_policy()?, &folder, valid_for, out)?
        }
        KeyCommand::Check => return check(&global.load_policy()?, out),
        KeyCommand::Card { address } => {
            let card = politebot::auth::Card {
                client_id: address,
                ..politebot::audit::card(&global.load_policy()?)
            };
            print_json(&card.to_json(), out)?;
        }
    }
    Ok(Exit::Done)
}

fn print_json(document: &str, out: &mut Output) -> Outcome<()> {
    if out.json {
        return Ok(out.json_line(serde_json::from_str::<Value>(document).map_err(Fault::failed)?)?);
    }
    Ok(document.lines().try_for_each(|line| out.text(line))?)
}

fn new(file: &Path, out: &mut Output) -> Outcome<()> {
    let key =
        Key::generate().and_then(|key| key.save_new(file).map(|()| key)).map_err(Fault::failed)?;
    if out.json {
        return print_json(&Directory::new([key.public()]).to_json(), out);
    }
    out.text(format!(
        "Wrote {}, with the key id {}. Keep it secret.",
        file.display(),
        key.public().thumbprint()
    ))?;
    Ok(out.text("Name it as signing.key in the policy, set signing.agent, then run `politebot key directory`.")?)
}

/// The keys, the one that signs first, and where they belong.
fn published(policy: &Policy) -> Outcome<(Vec<Key>, DirectoryUrl)> {
    match policy.directory_url().filter(|_| policy.settings().signing.key.is_some()) {
        Some(url) => Ok((policy.keys()?, url)),
        None => Err(Fault::usage(
            "the policy has no signing.key and signing.agent: `politebot key new bot.jwk` makes a key",
        )),
    }
}

fn write_directory(
    policy: &Policy,
    folder: &Path,
    valid_for: Duration,
    out: &mut Output,
) -> Outcome<()> {
    let ((keys, url), now) = (published(policy)?, SystemTime::now());
    let response = directory_response(
        &keys.iter().collect::<Vec<_>>(),
        url.authority(),
        now,
        MAX_AGE,
        valid_for,
    )
    .map_err(Fault::failed)?;
    let path = &url.identity()[url.origin().len()..];
    let headers: Vec<(&str, &str)> = response
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
        .collect();
    let lines = |line: &dyn Fn(&str, &str) -> Option<String>| {
        headers.iter().filter_map(|(name, value)| line(name, value)).collect::<String>()
    };
    let plain = lines(&|name, value| Some(format!("{name}: {value}\n")));
    let nginx = lines(&|name, value| match name {
        "content-type" => Some(format!("    types {{}}\n    default_type {value};\n")),
        "content-length" => None,
        _ => Some(format!("    add_header {name} '{value}';\n")),
    });
    let file = folder.join(path.trim_start_matches('/'));
    let beside = |ending: &str| format!("{}.{ending}", file.display()).into();
    fs::create_dir_all(file.parent().unwrap_or(folder)).in_file(folder)?;
    let nginx = format!("location = {path} {{\n    gzip off;\n{nginx}}}\n");
    for (file, bytes) in [
        (file.clone(), response.body().as_slice()),
        (beside("headers"), plain.as_bytes()),
        (beside("nginx"), nginx.as_bytes()),
    ] {
        fs::write(&file, bytes).in_file(&file)?;
        out.wrote(&file)?;
    }
    out.text(format!(
        "Serve the first at {url}, with the headers in the second. The third does that in nginx."
    ))?;
    Ok(out.text(format!(
        "Write them anew before {}, and whenever the keys change.",
        format_time(now + valid_for)
    ))?)
}

fn check(policy: &Policy, out: &mut Output) -> Outcome {
    let (keys, url) = published(policy)?;
    let builder = reqwest::Client::builder().user_agent(policy.user_agent());
    let fetcher = DirectoryFetcher::with_parts(builder, Resolver::new(policy), Clock::system())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut faults = Vec::new();
    match runtime.block_on(fetcher.fetch(&url)) {
        Err(error) => faults.push(error.to_string()),
        Ok(response) => {
            for objection in keys.iter().flat_map(|key| {
                objections(&response, url.authority(), &key.public(), SystemTime::now())
            }) {
                faults.extend(Some(objection.to_string()).filter(|fault| !faults.contains(fault)));
            }
        }
    }
    let verdict = if faults.is_empty() {
        "a verifier would object to nothing"
    } else {
        "a verifier would object:"
    };
    out.row(json!({ "url": url.as_str(), "ok": faults.is_empty(), "objections": faults }), || {
        format!("{url}: {verdict}")
    })?;
    faults.iter().try_for_each(|fault| out.text(format!("  {fault}")))?;
    Ok(Exit::failed_if(!faults.is_empty()))
}
