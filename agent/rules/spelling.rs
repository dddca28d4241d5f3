//! Whether one name is a likely misspelling of another.

/// Shorter names are too often one letter away from another real one.
const SHORTEST_WITH_A_TYPO: usize = 5;
const SHORTEST_WITH_TWO_TYPOS: usize = 10;

/// The same but for case, a plural ending or a typo.
pub fn resembles_kind(written: &str, real: &str) -> bool {
    let (lower, real_lower) = (written.to_lowercase(), real.to_lowercase());
    lower == real_lower || is_plural(&lower, &real_lower) || is_plural(&real_lower, &lower) || is_typo(written, real)
}

/// The same but for case, or typos in its longer labels.
pub fn resembles_group(written: &str, real: &str) -> bool {
    let is_alike = |(written, real): (&str, &str)| {
        written.eq_ignore_ascii_case(real) || (is_typo(written, real) && strsim::osa_distance(written, real) == 1)
    };
    written.split('.').count() == real.split('.').count() && written.split('.').zip(real.split('.')).all(is_alike)
}

fn is_plural(plural: &str, singular: &str) -> bool {
    matches!(plural.strip_prefix(singular), Some("s" | "es"))
        || plural.strip_suffix("ies").is_some_and(|stem| singular.strip_suffix('y') == Some(stem))
}

/// Real kinds differ in capitals and digits (`TCPRoute`, `TLSRoute`) or by an ending (`KafkaConnect`,
/// `KafkaConnector`), so those differences are not typos.
fn is_typo(written: &str, real: &str) -> bool {
    let has_capitals = written.contains(char::is_uppercase);
    let outline =
        |name: &str| name.replace(|c: char| !(c.is_ascii_digit() || (has_capitals && c.is_ascii_uppercase())), "");
    let is_extension = written.starts_with(real) || real.starts_with(written);
    let allowed = match real.len() {
        SHORTEST_WITH_TWO_TYPOS.. if !is_extension => 2,
        SHORTEST_WITH_A_TYPO.. => 1,
        _ => return false,
    };
    written.len().abs_diff(real.len()) <= allowed
        && outline(written) == outline(real)
        && strsim::osa_distance(&written.to_lowercase(), &real.to_lowercase()) <= allowed
}
