//! Who a `User-agent` line, a header or a meta tag speaks to.

/// A bot's product token.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a>(&'a [u8]);

impl<'a> Token<'a> {
    /// Drops what follows the name in a pasted `Name/1.0 (+url)`.
    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.as_bytes().trim_ascii_start();
        Self(&text[..text.iter().take_while(|&&b| is_name_byte(b) || b == b'.').count()])
    }

    #[cfg(feature = "html")]
    pub(crate) fn is(self, name: &str) -> bool {
        !self.0.is_empty() && self.0.eq_ignore_ascii_case(name.as_bytes())
    }

    /// Owners also write lists of names, and paste `Mozilla/5.0 (compatible; Name/1.0)` from a log.
    pub(crate) fn is_named_by(self, agent: &[u8]) -> bool {
        let names_us = |part: &[u8]| match part.trim_ascii_start().split_at_checked(self.0.len()) {
            Some((name, rest)) => {
                name.eq_ignore_ascii_case(self.0) && !rest.first().is_some_and(|&b| is_name_byte(b))
            }
            None => false,
        };
        !self.0.is_empty()
            && agent.len() >= self.0.len()
            && agent.split(|b| b",;".contains(b)).any(names_us)
    }
}

pub(crate) fn is_everyone(agent: &[u8]) -> bool {
    matches!(agent, [b'*'] | [b'*', b' ' | b'\t' | b',' | b';', ..])
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
