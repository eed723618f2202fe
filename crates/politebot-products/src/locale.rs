use std::fmt;
use std::str::FromStr;

const COMMA_LANGUAGES: &str = "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka \
    kk lb lt lv mk nb nl nn no pl pt ro ru sk sl sq sr sv tr uk uz vi";
const POINT_LANGUAGES: &str = "ar bn cy en ga he hi ja ko ms mt sw ta th tl ur zh";
/// Where the decimal mark is a point although the language's is a comma.
const POINT_LOCALES: &str =
    "de-CH de-LI fr-CH it-CH es-DO es-GT es-HN es-MX es-NI es-PA es-PE es-PR es-SV es-US";
const COMMA_LOCALES: &str = "en-AT en-BE en-DE en-DK en-FI en-NL en-SE";

/// How a shop writes numbers, named by language and region: `de-DE`, `en_US`, `fr`.
///
/// It only decides numbers that can be read two ways, such as `1.299`. South Africa uses both marks
/// both ways, so `en-ZA` decides nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
pub struct Locale {
    language: &'static str,
    region: Option<[char; 2]>,
    decimal_mark: Option<char>,
}

/// The text names no known [`Locale`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "unknown locale {0:?}: give a language and region, such as de-DE (1.299,50) or en-US (1,299.50)"
)]
pub struct UnknownLocale(String);

impl Locale {
    pub(crate) fn decimal_mark(self) -> Option<char> {
        self.decimal_mark
    }
}

impl FromStr for Locale {
    type Err = UnknownLocale;

    fn from_str(text: &str) -> Result<Locale, UnknownLocale> {
        let unknown = || UnknownLocale(text.into());
        let find = |list: &'static str, name: &str| {
            list.split(' ').find(|known| known.eq_ignore_ascii_case(name))
        };
        // As in `de_DE.UTF-8`.
        let tag = text.trim().split(['.', '@']).next().unwrap_or_default().replace('_', "-");
        let (language, region) = match tag.split_once('-').map(|(l, r)| (l, r.as_bytes())) {
            None => (&*tag, None),
            Some((language, &[a, b])) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
                (language, Some([a, b].map(|letter| char::from(letter.to_ascii_uppercase()))))
            }
            Some(_) => return Err(unknown()),
        };
        let (language, usual) = (find(COMMA_LANGUAGES, language).zip(Some(',')))
            .or(find(POINT_LANGUAGES, language).zip(Some('.')))
            .ok_or_else(unknown)?;
        let decimal_mark = match region {
            Some(['Z', 'A']) => None,
            _ if find(POINT_LOCALES, &tag).is_some() => Some('.'),
            _ if find(COMMA_LOCALES, &tag).is_some() => Some(','),
            _ => Some(usual),
        };
        Ok(Locale { language, region, decimal_mark })
    }
}

impl TryFrom<String> for Locale {
    type Error = UnknownLocale;

    fn try_from(text: String) -> Result<Locale, UnknownLocale> {
        text.parse()
    }
}

impl From<Locale> for String {
    fn from(locale: Locale) -> String {
        locale.to_string()
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.language)?;
        self.region.map_or(Ok(()), |[a, b]| write!(f, "-{a}{b}"))
    }
}

impl fmt::Debug for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Locale({self})")
    }
}
