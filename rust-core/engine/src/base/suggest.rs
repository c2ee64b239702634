//! Suggestions for misspelt names.

/// Longer names are not compared, since that takes quadratic time.
const LONGEST_NAME: usize = 256;

/// A clause that suggests the nearest of these names, or nothing if none is near.
pub fn did_you_mean<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let last = name.rsplit('.').next().unwrap_or_default();
        let of = |text| strsim::normalized_damerau_levenshtein(text, &wanted);
        of(&name).max(0.99 * of(last))
    };
    let short = names.into_iter().filter(|name| name.len().max(wanted.len()) <= LONGEST_NAME);
    let near = short.map(|name| (likeness(name), name)).filter(|&(likeness, _)| likeness >= 0.4);
    near.max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!("; did you mean {name:?}?"))
}
