//! Finds a few cells of a row that has quotes, without splitting the others.
//!
//! Between two quoted cells, counting the separators is enough to know the column.

use super::syntax::Syntax;
use crate::base::fast;

impl Syntax {
    /// Gives `found` the cell of each wanted column, in ascending order. It returns false, perhaps after
    /// some cells, unless the line has `width` cells and each of its quotes opens or closes a whole cell.
    pub fn find_cells<'a>(
        &self,
        line: &'a [u8],
        width: usize,
        mut wanted: &[usize],
        mut found: impl FnMut(usize, &'a [u8]),
    ) -> bool {
        let (&[separator], Some(quote), None) = (&self.separator[..], self.quote, self.escape)
        else {
            return false;
        };
        let next_quote = |text| fast::position(text, |window| fast::equal(window, quote));
        let (mut rest, mut column) = (line, 0);
        loop {
            let opening = next_quote(rest);
            let mut plain = &rest[..opening.unwrap_or(rest.len())];
            if separator == b' '
                || (opening.is_some() && plain.last().is_some_and(|&it| it != separator))
            {
                return false;
            }
            let end = column + fast::count(plain, separator) + usize::from(opening.is_none());
            while wanted.first().is_some_and(|&next| next < end) {
                let cell = self.take_plain(separator, &mut plain);
                if wanted[0] == column {
                    found(column, cell);
                    wanted = &wanted[1..];
                }
                column += 1;
            }
            let Some(opening) = opening else { return end == width };
            let inside = &rest[opening + 1..];
            let Some(length) = next_quote(inside) else { return false };
            if wanted.first() == Some(&end) {
                found(end, &inside[..length]);
                wanted = &wanted[1..];
            }
            column = end + 1;
            match &inside[length + 1..] {
                [] => return column == width,
                [next, after @ ..] if *next == separator => rest = after,
                _ => return false,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn agrees_with_splitting_every_cell(
            cells in prop::collection::vec(prop_oneof![6 => "[a ]{0,3}", 6 => "\"[a, ]{0,20}\"", 1 => "[a \"]{0,4}"], 1..8),
            wanted in prop::collection::btree_set(0..8_usize, 0..4),
            width in 1..8_usize,
            trims: bool,
        ) {
            let syntax = Syntax { separator: b",".into(), quote: Some(b'"'), escape: None, trims };
            let (line, mut found) = (cells.join(","), Vec::new());
            let wanted: Vec<_> = wanted.into_iter().filter(|&column| column < width).collect();
            if syntax.find_cells(line.as_bytes(), width, &wanted, |_, cell| found.push(cell.to_vec())) {
                let all: Vec<_> = syntax.cells(line.as_bytes()).map(|cell| syntax.content(cell.ok().unwrap()).to_vec()).collect();
                prop_assert_eq!(all.len(), width);
                prop_assert_eq!(found, wanted.iter().map(|&column| all[column].clone()).collect::<Vec<_>>());
            } else {
                let is_simple = |cell: &String| !cell.contains('"') || (cell.matches('"').count() == 2 && cell.starts_with('"') && cell.ends_with('"'));
                prop_assert!(cells.len() != width || !cells.iter().all(is_simple));
            }
        }
    }
}
