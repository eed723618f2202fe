//! Prices as shops write them.

use rust_decimal::Decimal;

use crate::Locale;

const MAX_PRICE_BYTES: usize = 100;

/// ISO 4217, sorted, each followed by a space.
const CODES: &str = "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB \
    BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR \
    FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY \
    KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR \
    MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF \
    SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH \
    UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ";

#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("€", "EUR"), ("euro", "EUR"), ("euros", "EUR"), ("£", "GBP"), ("r", "ZAR"), ("rand", "ZAR"),
    ("us$", "USD"), ("ca$", "CAD"), ("a$", "AUD"), ("au$", "AUD"), ("nz$", "NZD"), ("hk$", "HKD"),
    ("r$", "BRL"), ("fr", "CHF"), ("sfr", "CHF"), ("zł", "PLN"), ("kč", "CZK"), ("ft", "HUF"),
    ("₹", "INR"), ("₩", "KRW"), ("₺", "TRY"), ("₽", "RUB"), ("₴", "UAH"), ("₪", "ILS"), ("円", "JPY"),
];

/// Words beside a number that change nothing: signs that several currencies share, and tax notes.
#[rustfmt::skip]
const NEUTRAL_WORDS: &[&str] = &[
    "$", "kr", "¥", "rs", "inkl", "incl", "inc", "mwst", "ust", "vat", "brutto", "each", "ea",
];

/// An amount, with the currency that was written beside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Price {
    /// The amount, with the decimal places as written.
    pub amount: Decimal,
    /// An ISO 4217 code.
    pub currency: Option<&'static str>,
}

/// Why a text is no [`Price`]. Each variant holds the text.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum PriceError {
    /// Its mark may separate thousands or decimals.
    #[error(
        "the price {0:?} is ambiguous: set `locale` to say how numbers are written, \
         such as de-DE (1.299,50) or en-US (1,299.50)"
    )]
    Ambiguous(String),
    /// It is not one amount of money.
    #[error("{0:?} is not a price")]
    Unreadable(String),
}

impl Price {
    /// Reads `18.40 EUR`, `1.299,50 €`, `R 1 299,50`, `12,-` and the like.
    ///
    /// ```
    /// # use politebot_products::Price;
    /// assert!(Price::parse("1.299 €", None).is_err());
    /// assert_eq!(Price::parse("1.299 €", Some("de-DE".parse()?))?.amount, 1299.into());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(text: &str, locale: Option<Locale>) -> Result<Price, PriceError> {
        Price::with_mark(text, locale.and_then(Locale::decimal_mark))
    }

    pub(crate) fn with_mark(text: &str, decimal_mark: Option<char>) -> Result<Price, PriceError> {
        let shown = &text[..text.floor_char_boundary(MAX_PRICE_BYTES)];
        let unreadable = || PriceError::Unreadable(shown.into());
        if text.len() > MAX_PRICE_BYTES {
            return Err(unreadable());
        }
        let plain: String = text.chars().filter_map(plain_char).collect();
        let (before, number, after) = split(&plain).ok_or_else(unreadable)?;
        // The dash of `1.299,-` stands for the cents, and so shows the decimal mark.
        let (after, decimal_mark) = match after.as_bytes() {
            [mark @ (b',' | b'.'), b'-', ..] => {
                (after[1..].trim_start_matches('-'), Some(char::from(*mark)))
            }
            _ => (after.strip_prefix(":-").unwrap_or(after), decimal_mark),
        };
        let mut currency = None;
        let words = [before, after].into_iter().flat_map(|side| side.split([' ', '.', '*']));
        for word in words.filter(|word| !word.is_empty()) {
            match currency_code(word) {
                Some(code) if currency.is_none_or(|known| known == code) => currency = Some(code),
                None if NEUTRAL_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)) => {}
                _ => return Err(unreadable()),
            }
        }
        let amount = if number.contains("E+") || number.contains("e+") {
            Decimal::from_scientific(&number.replace(',', ".")).ok().map(|n| n.normalize())
        } else {
            let mark = find_decimal_mark(number, decimal_mark);
            amount(number, mark.ok_or_else(|| PriceError::Ambiguous(shown.into()))?)
        };
        Ok(Price { amount: amount.ok_or_else(unreadable)?, currency })
    }
}

/// The ISO 4217 code for a code in any letter case, or for a sign that only one currency uses.
pub(crate) fn currency_code(word: &str) -> Option<&'static str> {
    let (codes, _) = CODES.as_bytes().as_chunks::<4>();
    if let &[a, b, c] = word.as_bytes()
        && let Ok(index) = codes.binary_search(&[a, b, c, b' '].map(|l| l.to_ascii_uppercase()))
    {
        return Some(&CODES[index * 4..][..3]);
    }
    let word = word.to_lowercase();
    SYMBOLS.iter().find(|(symbol, _)| *symbol == word).map(|&(_, code)| code)
}

/// The code for a value that holds only a currency.
#[cfg(any(feature = "feed", feature = "page"))]
pub(crate) fn stated_currency(value: &str) -> Option<&'static str> {
    let plain: String = value.chars().take(MAX_PRICE_BYTES).filter_map(plain_char).collect();
    currency_code(plain.trim_matches([' ', '.']))
}

/// A binary float as a person typed it: 15 digits drop the noise of `19.990000000000002`.
#[cfg(any(feature = "page", feature = "spreadsheet"))]
pub(crate) fn float_text(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

fn plain_char(c: char) -> Option<char> {
    match c {
        '\u{200b}'..='\u{200f}' | '\u{feff}' | '\0' => None,
        '’' => Some('\''),
        '–' | '—' | '−' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// The text before the number, the number, and the text after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let mut start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    // The mark belongs to the number in `,99`, but to the currency in `Fr.99`.
    if let Some(before) = text[..start].strip_suffix(['.', ','])
        && !before.ends_with(char::is_alphabetic)
    {
        start -= 1;
    }
    Some((&text[..start], &text[start..end], &text[end..]))
}

/// The decimal mark, whether or not the number holds it. `None` if that cannot be told.
fn find_decimal_mark(number: &str, by_locale: Option<char>) -> Option<char> {
    let Some(at) = number.rfind(['.', ',']) else { return Some('.') };
    let (whole, fraction) = (&number[..at], &number[at + 1..]);
    let (last, other) = if number[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let may_be_thousands = fraction.len() == 3
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && whole.bytes().all(|byte| byte.is_ascii_digit());
    match whole.contains(last) {
        true => Some(other),
        false if may_be_thousands => by_locale,
        false => Some(last),
    }
}

fn amount(number: &str, decimal_mark: char) -> Option<Decimal> {
    let (whole, fraction) = number.split_once(decimal_mark).unwrap_or((number, ""));
    if let Some(mark) = whole.chars().find(|c| ['.', ',', ' ', '\''].contains(c)) {
        let (rest, last) = whole.rsplit_once(mark)?;
        let mut groups = rest.split(mark).map(str::len);
        // India groups by two above the thousands.
        let is_grouped = groups.next().is_some_and(|first| (1..=3).contains(&first))
            && groups.all(|size| size == 3 || (size == 2 && mark == ','))
            && last.len() == 3;
        return is_grouped.then(|| digits(&whole.replace(mark, ""), fraction))?;
    }
    digits(whole, fraction)
}

fn digits(whole: &str, fraction: &str) -> Option<Decimal> {
    let mantissa = whole.chars().chain(fraction.chars()).try_fold(0_i128, |sum, digit| {
        sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
    })?;
    Decimal::try_from_i128_with_scale(mantissa, fraction.len().try_into().ok()?).ok()
}
