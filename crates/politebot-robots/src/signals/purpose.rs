//! What a bot does with content.

use std::fmt;
use std::str::FromStr;

/// A use of content that a site can reserve.
///
/// | Purpose | Reserved by a no for these labels | And by |
/// |---|---|---|
/// | `ai-train` | `ai-train`, `train-ai`, `train-genai` | `noai`, `tdm-reservation: 1` |
/// | `ai-input` | `ai-input`, `ai-use`, `ai-output` | `noai`, `tdm-reservation: 1` |
/// | `search` | `search` | `noindex`, `none` |
/// | `tdm` | `tdm` | `tdm-reservation: 1` |
///
/// A no for `all` or `bots` reserves each purpose for which Content-Usage has no yes.
/// Any of a purpose's labels parses as that purpose, in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "String", try_from = "String")
)]
#[non_exhaustive]
pub enum Purpose {
    /// Training or tuning an AI model.
    AiTrain,
    /// Feeding content to an AI model, as retrieval and grounding do.
    AiInput,
    /// Building a search index that points people to the source.
    Search,
    /// Text and data mining.
    Tdm,
}

/// Text that names no [`Purpose`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a purpose: use ai-train, ai-input, search or tdm")]
pub struct ParsePurposeError(String);

impl Purpose {
    pub(super) fn labelled(label: &str) -> Option<Self> {
        match label {
            "ai-train" | "ai_train" | "train-ai" | "train_ai" | "train-genai" => {
                Some(Self::AiTrain)
            }
            "ai-input" | "ai_input" | "ai-use" | "ai_use" | "ai-output" => Some(Self::AiInput),
            "search" => Some(Self::Search),
            "tdm" => Some(Self::Tdm),
            _ => None,
        }
    }
}

impl FromStr for Purpose {
    type Err = ParsePurposeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let label = text.trim().to_ascii_lowercase().replace([' ', '_'], "-");
        Self::labelled(&label).ok_or_else(|| ParsePurposeError(text.to_owned()))
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::AiTrain => "ai-train",
            Self::AiInput => "ai-input",
            Self::Search => "search",
            Self::Tdm => "tdm",
        })
    }
}

impl From<Purpose> for String {
    fn from(purpose: Purpose) -> Self {
        purpose.to_string()
    }
}

impl TryFrom<String> for Purpose {
    type Error = ParsePurposeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
