//! Covered components and the signature base (RFC 9421, section 2).

use std::borrow::Cow;

use http::header::HOST;
use http::{HeaderMap, HeaderName, Method, Request, Response, StatusCode, Uri};
use sfv::{Dictionary, FieldType, InnerList, Item, KeyRef, List, ListSerializer, Parser};

use crate::Malformed;
use crate::fields::{self, SIGNATURE_INPUT};

pub(crate) const MAX_COMPONENTS: usize = 32;

/// The text that a signature over `request` signs, given one member of its `Signature-Input`
/// header, label included. It shows why two implementations disagree.
pub fn signature_base<B>(request: &Request<B>, signature_input: &str) -> Result<String, Malformed> {
    let inputs: Dictionary = fields::parse(SIGNATURE_INPUT, signature_input.as_bytes())?;
    Message::request(request).base(fields::input_list(inputs.values().next())?)
}

/// The parts of a request, or of a response and its request, that can be covered.
#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    method: &'a Method,
    uri: &'a Uri,
    headers: &'a HeaderMap,
    response: Option<(StatusCode, &'a HeaderMap)>,
}

impl<'a> Message<'a> {
    pub fn request<B>(request: &'a Request<B>) -> Self {
        let (method, uri, headers) = (request.method(), request.uri(), request.headers());
        Message { method, uri, headers, response: None }
    }

    pub fn response<B, C>(response: &'a Response<B>, request: &'a Request<C>) -> Self {
        let response = Some((response.status(), response.headers()));
        Message { response, ..Message::request(request) }
    }

    /// The base for a received signature, with its parameters in the order received.
    pub fn base(&self, input: &InnerList) -> Result<String, Malformed> {
        if input.items.len() > MAX_COMPONENTS {
            let problem = "is over the limit of 32 components a signature";
            return Err(Malformed::Header { name: SIGNATURE_INPUT, problem });
        }
        let mut base = String::with_capacity(512);
        for (index, item) in input.items.iter().enumerate() {
            let component = Component::new(item)?;
            if input.items[..index].iter().any(|earlier| is_same_component(earlier, item)) {
                return Err(component.fault("is covered twice"));
            }
            self.push_line(&mut base, &component)?;
        }
        base.push_str("\"@signature-params\": ");
        let mut serializer = ListSerializer::with_buffer(&mut base);
        let mut list = serializer.inner_list();
        list.items(&input.items);
        list.finish().parameters(&input.params);
        Ok(base)
    }

    pub fn push_line(&self, base: &mut String, component: &Component) -> Result<(), Malformed> {
        base.push_str(&component.identifier);
        base.push_str(": ");
        self.push_value(base, component).map_err(|problem| component.fault(problem))?;
        base.push('\n');
        Ok(())
    }

    fn push_value(&self, out: &mut String, component: &Component) -> Result<(), &'static str> {
        let response = match (self.response, component.of_request) {
            (None, true) => return Err("has ;req, which only a response may use"),
            (response, false) => response,
            (_, true) => None,
        };
        let start = out.len();
        match (&component.source, response) {
            (Source::Header(name, view), _) => {
                push_header(out, response.map_or(self.headers, |(_, own)| own), name, view)?;
            }
            (Source::Status, Some((status, _))) => out.push_str(status.as_str()),
            (Source::Status, None) => return Err("is not part of a request"),
            (Source::Request(_), Some(_)) => return Err("needs ;req in a response"),
            (Source::Request(part), None) => self.push_part(out, part)?,
        }
        if out[start..].is_ascii() { Ok(()) } else { Err(NOT_ASCII) }
    }

    pub fn push_part(&self, out: &mut String, part: &Part) -> Result<(), &'static str> {
        // A server sees no scheme on an HTTP/1.1 request line.
        let scheme = self.uri.scheme_str().unwrap_or("https");
        let query = self.uri.query();
        match part {
            Part::Method => out.push_str(self.method.as_str()),
            Part::Scheme => out.push_str(&scheme.to_ascii_lowercase()),
            Part::Authority => push_authority(out, self.authority()?, scheme),
            Part::Path => {
                out.push_str(Some(self.uri.path()).filter(|p| !p.is_empty()).unwrap_or("/"))
            }
            Part::Query => out.extend(["?", query.unwrap_or_default()]),
            Part::RequestTarget => {
                self.push_part(out, &Part::Path)?;
                out.extend(query.into_iter().flat_map(|query| ["?", query]));
            }
            Part::TargetUri => {
                self.push_part(out, &Part::Scheme)?;
                out.push_str("://");
                self.push_part(out, &Part::Authority)?;
                self.push_part(out, &Part::RequestTarget)?;
            }
            Part::QueryParam(wanted) => {
                let pairs = form_urlencoded::parse(query.unwrap_or_default().as_bytes());
                let mut named = pairs.filter(|(name, _)| percent_encoded(name) == *wanted);
                let (Some((_, value)), None) = (named.next(), named.next()) else {
                    return Err("is not in the query exactly once");
                };
                out.push_str(&percent_encoded(&value));
            }
        }
        Ok(())
    }

    fn authority(&self) -> Result<&'a str, &'static str> {
        if let Some(authority) = self.uri.authority() {
            return Ok(authority.as_str().rsplit('@').next().unwrap_or_default());
        }
        let mut hosts = self.headers.get_all(HOST).iter();
        match (hosts.next(), hosts.next()) {
            (Some(host), None) => host.to_str().map_err(|_| NOT_ASCII),
            _ => Err("needs an absolute address or one Host header"),
        }
    }
}

const NOT_ASCII: &str = "has a value that is not ASCII";

/// Appends the authority in lower case, without the scheme's default port.
pub(crate) fn push_authority(out: &mut String, authority: &str, scheme: &str) {
    let default_port = if scheme == "http" { ":80" } else { ":443" };
    let start = out.len();
    out.push_str(authority.strip_suffix(default_port).unwrap_or(authority));
    out[start..].make_ascii_lowercase();
}

fn percent_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

fn push_header(
    out: &mut String,
    headers: &HeaderMap,
    name: &HeaderName,
    view: &View,
) -> Result<(), &'static str> {
    const UNSTRUCTURED: &str = "is not a structured field";
    let value: Cow<[u8]> = fields::joined(headers, name).ok_or("is not in the message")?;
    if *view != View::Plain && value.len() > fields::MAX_HEADER_BYTES {
        return Err(fields::TOO_LONG);
    }
    let dictionary = || Parser::new(&value).parse::<Dictionary>().map_err(|_| UNSTRUCTURED);
    match view {
        View::Plain => out.push_str(str::from_utf8(&value).map_err(|_| NOT_ASCII)?),
        View::Member(key) => {
            let members = dictionary()?;
            let member = KeyRef::from_str(key).ok().and_then(|key| members.get(key));
            ListSerializer::with_buffer(out).member(member.ok_or("has no such member")?);
        }
        // An item is written like a list of one, so two attempts cover the three types.
        View::Strict => out.extend(match Parser::new(&value).parse::<List>() {
            Ok(list) => list.serialize(),
            Err(_) => dictionary()?.serialize(),
        }),
        View::Bytes => {
            let mut list = ListSerializer::with_buffer(out);
            for line in headers.get_all(name) {
                list.bare_item(line.as_bytes().trim_ascii());
            }
        }
    }
    Ok(())
}

/// Whether two identifiers differ only in the order of their parameters.
pub(crate) fn is_same_component(a: &Item, b: &Item) -> bool {
    a.bare_item == b.bare_item
        && a.params.len() == b.params.len()
        && a.params.iter().all(|(name, value)| b.params.get(name) == Some(value))
}

/// A checked component identifier.
#[derive(Debug, Clone)]
pub(crate) struct Component {
    /// As written in the base and in `Signature-Input`.
    pub identifier: String,
    pub source: Source,
    pub of_request: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Source {
    Request(Part),
    Status,
    Header(HeaderName, View),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    Method,
    TargetUri,
    Authority,
    Scheme,
    RequestTarget,
    Path,
    Query,
    QueryParam(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum View {
    Plain,
    Strict,
    Bytes,
    Member(String),
}

impl Component {
    pub fn new(item: &Item) -> Result<Component, Malformed> {
        let identifier = item.serialize();
        let mut params = item.params.clone();
        let of_request = take_flag(&mut params, "req");
        let source = fields::text(&item.bare_item).ok_or("is not a string").and_then(|name| {
            let source = Source::new(name, &mut params)?;
            if params.is_empty() {
                Ok(source)
            } else {
                Err("has a parameter that is not supported")
            }
        });
        match source {
            Ok(source) => Ok(Component { identifier, source, of_request }),
            Err(problem) => Err(fault(&identifier, problem)),
        }
    }

    pub fn fault(&self, problem: &'static str) -> Malformed {
        fault(&self.identifier, problem)
    }
}

pub(crate) fn fault(identifier: &str, problem: &'static str) -> Malformed {
    Malformed::Component { name: identifier.replace('"', ""), problem }
}

impl Source {
    /// Takes the parameters that it understands out of `params`.
    fn new(name: &str, params: &mut sfv::Parameters) -> Result<Source, &'static str> {
        Ok(Source::Request(match name {
            "@method" => Part::Method,
            "@target-uri" => Part::TargetUri,
            "@authority" => Part::Authority,
            "@scheme" => Part::Scheme,
            "@request-target" => Part::RequestTarget,
            "@path" => Part::Path,
            "@query" => Part::Query,
            "@query-param" => Part::QueryParam(take_text(params, "name").ok_or("needs ;name")?),
            "@status" => return Ok(Source::Status),
            _ if name.starts_with('@') => return Err("is not a known derived component"),
            _ => {
                let name = HeaderName::from_lowercase(name.as_bytes())
                    .map_err(|_| "is not a header name in lower case")?;
                let is_strict = take_flag(params, "sf");
                let view = match take_text(params, "key") {
                    Some(key) => View::Member(key),
                    None if is_strict => View::Strict,
                    None if take_flag(params, "bs") => View::Bytes,
                    None => View::Plain,
                };
                return Ok(Source::Header(name, view));
            }
        }))
    }
}

fn take_flag(params: &mut sfv::Parameters, name: &str) -> bool {
    let name = sfv::key_ref(name);
    params.get(name).and_then(|flag| flag.as_boolean()) == Some(true)
        && params.swap_remove(name).is_some()
}

fn take_text(params: &mut sfv::Parameters, name: &str) -> Option<String> {
    let text = fields::text(params.get(sfv::key_ref(name))?)?.to_owned();
    params.swap_remove(sfv::key_ref(name));
    Some(text)
}
