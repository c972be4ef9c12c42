//! Renders Markdown that nobody vouches for as HTML that runs nothing and loads nothing.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

use super::evolution::{BEGIN_MARKER, END_MARKER};

/// Raw HTML is shown as the text that it is, comments too, since a model reads those. An image gives way to its
/// description and address. Headings go one level down, below the title of the page.
pub fn to_html(markdown: &str) -> String {
    let markdown = markdown.replace(BEGIN_MARKER, "").replace(END_MARKER, "");
    let mut closers = Vec::new();
    let events =
        Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Link { ref dest_url, .. }) if is_web_address(dest_url) => {
                closers.push(Event::End(TagEnd::Link));
                event
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                closers.push(Event::Text(format!(" ({dest_url})").into()));
                Event::Text("".into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => closers.pop().unwrap_or(Event::Text("".into())),
            Event::Start(Tag::Heading { level, .. }) => {
                Event::Start(Tag::Heading { level: below(level), id: None, classes: Vec::new(), attrs: Vec::new() })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below(level))),
            other => other,
        });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

fn below(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(level)
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn markup_images_and_script_links_become_text() {
        assert_eq!(to_html("Open <file> <!-- now -->"), "<p>Open &lt;file&gt; &lt;!-- now --&gt;</p>\n");
        assert_eq!(to_html("<script>go()</script>"), "<pre><code>&lt;script&gt;go()&lt;/script&gt;</code></pre>\n");
        assert_eq!(to_html("[run](javascript:go)"), "<p>run (javascript:go)</p>\n");
        assert_eq!(
            to_html("# [![logo](https://example.com/a.png)](https://example.com)"),
            "<h2><a href=\"https://example.com\">logo (https://example.com/a.png)</a></h2>\n"
        );
    }
}
