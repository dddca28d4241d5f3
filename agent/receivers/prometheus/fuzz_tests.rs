//! Damaged lines of a scrape.

use super::parse::{Format, Line, Sample, line};
use crate::fuzz::{self, Target};

/// A sample that is written out again must read the same.
fn survives_writing(sample: &Sample, format: Format) {
    assert!(!sample.name.is_empty() && sample.labels.is_sorted_by(|a, b| a.0 < b.0));
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
    let labels: String =
        sample.labels.iter().map(|(name, value)| format!(",{}={}", quoted(name), quoted(value))).collect();
    let written = format!("{{{}{labels}}} {:e}", quoted(&sample.name), sample.value);
    let Ok(Line::Sample(again, None)) = line(&written, format) else { panic!("{written}") };
    assert_eq!((&again.name, &again.labels), (&sample.name, &sample.labels));
    assert!(again.value == sample.value || (again.value.is_nan() && sample.value.is_nan()));
}

#[test]
fn scrape_lines() {
    let check = |bytes: &[u8], _: &mut _| {
        let text = String::from_utf8_lossy(bytes);
        let accepted = [Format::Text, Format::OpenMetrics].map(|format| match line(&text, format) {
            Ok(Line::Sample(sample, _)) => {
                survives_writing(&sample, format);
                true
            }
            Ok(_) => true,
            Err(error) => {
                assert!(error.len() < 100, "an error must not quote a long line whole");
                false
            }
        });
        accepted.contains(&true)
    };
    let seeds = fuzz::seeds(&[
        r#"http_requests_total{code="200",path="/a\"b\\c\n",} 1027 1700000000123"#,
        r#"a_bucket{le="+Inf"} 1.5e3 1700000000.123 # {trace_id="ab"} 0.5 1700000000"#,
        r#"{"a.b", "c.d" = "é"} -Inf"#,
        "up NaN",
        r"# HELP up Whether\n it is",
        "# TYPE up gauge",
    ]);
    let tokens = [
        "{",
        "}",
        "\"",
        "\\",
        ",",
        "=",
        "#",
        " ",
        "\t",
        "é",
        "\u{1F600}",
        "a=\"\",",
        "-",
        "1e999",
        "9223372036854775807",
        "# EOF",
    ];
    Target { name: "scrape lines", seeds, tokens: tokens.map(str::as_bytes).into(), check }.run();
}
