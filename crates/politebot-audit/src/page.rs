use askama::Template;
use politebot_gate::Policy;

use crate::statement::{Block, Section, sections};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    bot: &'a str,
    sections: Vec<Section>,
}

/// The bot's public page, as one self-contained HTML file.
///
/// Apart from the operator's own `[page]` prose, it states only what the policy enforces. It names no site and no feed.
pub fn page_html(policy: &Policy) -> String {
    Page { bot: policy.token(), sections: sections(policy) }.to_string()
}

/// The same page as Markdown.
pub fn page_markdown(policy: &Policy) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => format!("{}\n", escape(text)),
        Block::List(items) => items.iter().map(|item| format!("- {}\n", escape(item))).collect(),
        Block::Code(code) => {
            let fence = "`".repeat(3 + code.matches('`').count());
            format!("{fence}\n{code}\n{fence}\n")
        }
    };
    let section = |section: &Section| {
        format!(
            "\n## {}\n\n{}",
            section.heading,
            section.blocks.iter().map(block).collect::<Vec<_>>().join("\n")
        )
    };
    format!(
        "# {}\n{}",
        escape(policy.token()),
        sections(policy).iter().map(section).collect::<String>()
    )
}

fn escape(text: &str) -> String {
    let escaped = |(index, c): (usize, char)| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '{' | '}' => format!("\\{c}"),
        '#' | '-' | '+' | '=' if index == 0 => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().enumerate().map(escaped).collect()
}
