//! Signing requests.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Request};
use sfv::{Item, Parser};

use crate::base::{self, Component, MAX_COMPONENTS, Message, Source};
use crate::fields::{self, SIGNATURE, SIGNATURE_AGENT, SIGNATURE_HEADERS, SIGNATURE_INPUT};
use crate::{DirectoryUrl, Form, KeyHolder, Malformed, PublicKey, REQUEST_TAG, Result};

const LABEL: &str = "sig1";
const LIFETIME: Duration = Duration::from_secs(60);
const AUTHORITY: &str = "\"@authority\"";

/// The 64 bytes that make a signature unique.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Nonce([u8; 64]);

impl Nonce {
    /// A nonce from the system's random bytes. Take a new one for each request.
    ///
    /// Each thread draws 32 at a time, so a process that forks shares the rest with its child.
    pub fn random() -> Result<Nonce> {
        thread_local!(static UNUSED: RefCell<Vec<[u8; 64]>> = const { RefCell::new(Vec::new()) });
        UNUSED.with_borrow_mut(|unused| {
            loop {
                if let Some(bytes) = unused.pop() {
                    return Ok(Nonce(bytes));
                }
                // A system call for each nonce would cost more than building the headers.
                unused.extend(crate::key::random::<{ 32 * 64 }>()?.as_chunks().0);
            }
        })
    }

    /// A nonce from your own source.
    pub const fn from_bytes(bytes: [u8; 64]) -> Nonce {
        Nonce(bytes)
    }
}

impl From<[u8; 64]> for Nonce {
    fn from(bytes: [u8; 64]) -> Nonce {
        Nonce(bytes)
    }
}

/// Signs requests for one agent with one key. Clones share it.
///
/// A signature covers `@authority` and `signature-agent` and lasts 60 seconds.
#[derive(Clone)]
pub struct Signer {
    key: Arc<dyn KeyHolder>,
    plan: Arc<Plan>,
}

/// All that does not change between requests, written once.
struct Plan {
    public: PublicKey,
    agent: DirectoryUrl,
    form: Form,
    /// `@authority` first. The agent's line is constant, and comes last.
    components: Vec<Component>,
    agent_header: HeaderValue,
    /// The base from the agent's line to the list of components.
    middle: String,
    /// How much of `middle` is that list.
    list_len: usize,
    /// The parameters after the nonce.
    tail: String,
}

impl Signer {
    /// A signer in the string form. `agent` is the https origin that publishes the key or, for the
    /// dictionary form, the directory's whole address.
    pub fn new(key: impl KeyHolder + 'static, agent: &str) -> Result<Signer> {
        Signer::from_shared(Arc::new(key), agent)
    }

    /// As [`new`](Signer::new), for a key that is shared.
    pub fn from_shared(key: Arc<dyn KeyHolder>, agent: &str) -> Result<Signer> {
        let agent = DirectoryUrl::parse(agent.trim())?;
        let plan = Plan::new(key.public(), agent, Form::String, vec![extra(AUTHORITY)?]);
        Ok(Signer { key, plan })
    }

    /// Writes `Signature-Agent` in this form.
    #[must_use]
    pub fn with_form(self, form: Form) -> Signer {
        let components = self.plan.components.clone();
        self.replan(form, components)
    }

    /// Covers these components too, such as `@method`, `@path`, `User-Agent` or
    /// `@query-param;name="id"`. A request that lacks one of them cannot be signed.
    pub fn covering(self, components: &[impl AsRef<str>]) -> Result<Signer> {
        let mut all = self.plan.components.clone();
        for text in components {
            let component = extra(text.as_ref())?;
            let is_agent =
                matches!(&component.source, Source::Header(n, _) if n == SIGNATURE_AGENT);
            if is_agent || all.iter().any(|known| known.source == component.source) {
                continue;
            }
            if all.len() + 1 == MAX_COMPONENTS {
                return Err(component.fault("is over the limit of 32 components").into());
            }
            all.push(component);
        }
        let form = self.plan.form;
        Ok(self.replan(form, all))
    }

    /// The key that verifiers need.
    pub fn public_key(&self) -> &PublicKey {
        &self.plan.public
    }

    /// Where verifiers will look for that key.
    pub fn directory_url(&self) -> DirectoryUrl {
        self.plan.agent.clone().in_form(self.plan.form)
    }

    /// Sets the three signature headers, in place of any that the request had. After an error the
    /// request is unchanged. Sign after all waiting, and sign each redirect afresh.
    pub fn sign<B>(&self, request: &mut Request<B>, now: SystemTime, nonce: &Nonce) -> Result<()> {
        let plan = &*self.plan;
        let message = Message::request(request);
        let mut base = String::with_capacity(512);
        for component in &plan.components {
            message.push_line(&mut base, component)?;
        }
        base.push_str(&plan.middle);
        let params_start = base.len() - plan.list_len;
        // Some verifiers take only this order: created, expires, nonce, alg, keyid, tag.
        fields::push_window(&mut base, now, LIFETIME)?;
        base.push_str(";nonce=\"");
        STANDARD.encode_string(nonce.0, &mut base);
        base.push_str(&plan.tail);

        let signature = fields::bytes_member(LABEL, &self.key.sign(base.as_bytes())?);
        let input = [LABEL, "=", &base[params_start..]].concat();
        let values = [
            plan.agent_header.clone(),
            fields::header_value(SIGNATURE_INPUT, input)?,
            fields::header_value(SIGNATURE, signature)?,
        ];
        for (name, value) in SIGNATURE_HEADERS.into_iter().zip(values) {
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }

    fn replan(self, form: Form, components: Vec<Component>) -> Signer {
        let plan = Plan::new(self.plan.public.clone(), self.plan.agent.clone(), form, components);
        Signer { plan, ..self }
    }
}

impl Plan {
    fn new(
        public: PublicKey,
        agent: DirectoryUrl,
        form: Form,
        components: Vec<Component>,
    ) -> Arc<Plan> {
        let (address, prefix, key) = match form {
            Form::String => (agent.origin(), String::new(), String::new()),
            Form::Dictionary => (agent.as_str(), format!("{LABEL}="), format!(";key=\"{LABEL}\"")),
        };
        let agent_id = format!("\"{SIGNATURE_AGENT}\"{key}");
        let others: String = components.iter().flat_map(|c| [&c.identifier, " "]).collect();
        let list = format!("({others}{agent_id})");
        let keyid = public.thumbprint();
        Arc::new(Plan {
            agent_header: HeaderValue::try_from(format!("{prefix}\"{address}\""))
                .expect("a directory address is visible ASCII"),
            middle: format!("{agent_id}: \"{address}\"\n\"@signature-params\": {list}"),
            list_len: list.len(),
            tail: format!("\";alg=\"ed25519\";keyid=\"{keyid}\";tag=\"{REQUEST_TAG}\""),
            public,
            agent,
            form,
            components,
        })
    }
}

/// Reads a component as a person writes it: in any letter case, with or without quotes.
fn extra(text: &str) -> Result<Component, Malformed> {
    let (name, params) = text.split_at(text.find(';').unwrap_or(text.len()));
    let name = name.trim().trim_matches('"').to_ascii_lowercase();
    let item: Item = Parser::new(&format!("\"{name}\"{params}"))
        .parse()
        .map_err(|_| base::fault(text, "is not a component identifier"))?;
    let component = Component::new(&item)?;
    if component.of_request || component.source == Source::Status {
        return Err(component.fault("is not part of a request"));
    }
    if name == SIGNATURE || name == SIGNATURE_INPUT {
        return Err(component.fault("cannot be covered by its own signature"));
    }
    Ok(component)
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signer")
            .field("key", &self.plan.public)
            .field("agent", &self.plan.agent_header)
            .finish_non_exhaustive()
    }
}
