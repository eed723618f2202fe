//! Reading a policy file, and pointing at the line that is wrong.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::{FeedSource, PolicyBuilder, PolicyError};

const MAX_BYTES: u64 = 64 << 20;

/// A policy's text, kept to find the line of a key.
#[derive(Default)]
pub(super) struct Source {
    pub file: Option<PathBuf>,
    pub text: String,
}

/// A key such as `site[2].host`, the bytes of it and its value, and whether the value lost characters in decoding.
struct Place {
    key: String,
    span: Range<usize>,
    garbled: bool,
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self, PolicyError> {
        let mut source = Self { file: Some(path.to_owned()), text: String::new() };
        source.text = read_text(path).map_err(|error| {
            source.locate(PolicyError::new("", format!("cannot be read: {error}")))
        })?;
        Ok(source)
    }

    pub(super) fn parse(&self) -> Result<PolicyBuilder, PolicyError> {
        // The parser's own rendering quotes the line, which may hold a feed's key.
        let mut settings: PolicyBuilder = toml::from_str(&self.text).map_err(|error| {
            let at = error.span().map(|span| span.start);
            let holds = |place: &Place| at.is_some_and(|at| place.span.contains(&at));
            let key = self
                .places()
                .into_iter()
                .rfind(holds)
                .map(|place| place.key)
                .or_else(|| self.key_on_line(at?));
            let line = at.and_then(|at| self.text.lines().nth(self.line_of(at) - 1));
            let mut message = reword(error.message());
            if line.is_some_and(|line| line.contains('\u{a0}')) {
                message += " (the line has a no-break space, as text copied from a web page does)";
            }
            let mut error = PolicyError::new(&key.unwrap_or_default(), message);
            error.line = at.map(|at| self.line_of(at));
            self.locate(error)
        })?;
        if self.text.contains(char::REPLACEMENT_CHARACTER)
            && let Some(place) = self.places().into_iter().find(|place| place.garbled)
        {
            return Err(self.locate(PolicyError::new(
                &place.key,
                "holds characters that are not UTF-8: save the file as UTF-8",
            )));
        }
        if let Some(folder) = self.file.as_deref().and_then(Path::parent) {
            paths(&mut settings).for_each(|path| *path = folder.join(&*path));
        }
        Ok(settings)
    }

    /// Adds the file, and the line of the error's key or else of the nearest table around it.
    pub(super) fn locate(&self, mut error: PolicyError) -> PolicyError {
        let around = |place: &Place| {
            error
                .key
                .strip_prefix(&place.key)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let line =
            || self.places().into_iter().rfind(around).map(|place| self.line_of(place.span.start));
        error.line = error.line.or_else(line);
        error.file.clone_from(&self.file);
        error
    }

    fn line_of(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    /// For a line that is not valid TOML.
    fn key_on_line(&self, offset: usize) -> Option<String> {
        let key = self.text.lines().nth(self.line_of(offset) - 1)?.split(['=', ':']).next()?.trim();
        key.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
            .then(|| key.to_owned())
    }

    /// Every key, each table before its contents.
    fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        if let Ok(table) = DeTable::parse(&self.text) {
            collect(table.get_ref(), "", &mut places);
        }
        places
    }
}

fn collect(table: &DeTable<'_>, prefix: &str, places: &mut Vec<Place>) {
    let garbled = |value: &DeValue<'_>| {
        value.as_str().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
    };
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref());
        let items = value.get_ref().as_array().map_or(&[][..], |items| items);
        let span = name.span().start.min(value.span().start)..value.span().end;
        let garbled = garbled(value.get_ref()) || items.iter().any(|item| garbled(item.get_ref()));
        places.push(Place { key: key.clone(), span, garbled });
        if let Some(table) = value.get_ref().as_table() {
            collect(table, &format!("{key}."), places);
        }
        for (index, item) in items.iter().enumerate() {
            if let Some(table) = item.get_ref().as_table() {
                let key = format!("{key}[{}]", index + 1);
                places.push(Place { key: key.clone(), span: item.span(), garbled: false });
                collect(table, &format!("{key}."), places);
            }
        }
    }
}

/// Puts serde's messages in the file's own terms, and leaves out a misplaced value, which may be a feed's address.
fn reword(message: &str) -> String {
    let Some((_, expected)) =
        message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid"))
    else {
        return message
            .replace("unknown field", "unknown key")
            .replace("missing field", "missing key");
    };
    let expected = match expected {
        "u32" => "a whole number without quotes, such as 10",
        "u8" => "a small whole number without quotes",
        "a boolean" => "true or false, without quotes",
        "a sequence" => "double brackets: [[site]]",
        "a string" | "path string" => "text in quotes",
        _ if expected.starts_with("struct") || expected == "a map" => {
            "a table of keys, with single brackets"
        }
        other => other,
    };
    format!("expected {expected}")
}

fn paths(settings: &mut PolicyBuilder) -> impl Iterator<Item = &mut PathBuf> {
    let of_sites = settings.sites.iter_mut().flat_map(|site| {
        let feed = match &mut site.feed {
            Some(FeedSource::File(path)) => Some(path),
            _ => None,
        };
        feed.into_iter().chain(&mut site.signature_headers)
    });
    settings.signing.key.iter_mut().chain(&mut settings.signing.also_publish).chain(of_sites)
}

pub(super) fn read_text(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(std::io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_BYTES >> 20
        )));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
