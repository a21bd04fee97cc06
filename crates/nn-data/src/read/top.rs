//! The top of a table that people have laid out: its header, any title above it, and any rows of
//! units below it.

use std::cmp::Reverse;

use hashbrown::HashSet;
use wildmatch::WildMatch;

use crate::cell::is_value;
use crate::cell::number::is_number;
use crate::table::header::fold;
use crate::{Error, ErrorKind, Excerpt, Finding, Format, Header, Options, Result, is_missing};

/// How many lines with text are looked at for their shape, and how many for a hinted name.
const SHAPED_LINES: usize = 20;
const NAMED_LINES: usize = 200;
/// The most rows of units and the like under a header.
const MOST_UNIT_ROWS: usize = 3;

/// A line that is not blank, with each way of cutting it into cells.
pub(super) struct Line {
    pub number: u64,
    /// One or more. One at white space comes last.
    pub cuts: Vec<Cut>,
}

pub(super) struct Cut {
    /// `None` for white space.
    pub separator: Option<u8>,
    /// Without their quotes and the spaces around them.
    pub cells: Vec<String>,
    /// Whether the first cell had quotes, and whether every filled one had.
    pub quoted: [bool; 2],
}

/// The first lines of a file, which are fetched as they are asked for.
pub(super) trait Preview {
    /// Adds the next line to `lines`, and says whether there was one. Unless it `may_wait`, that
    /// must have begun to arrive: a pipe's first row is answered before its second is sent.
    fn fetch(&mut self, lines: &mut Vec<Line>, may_wait: bool) -> Result<bool>;
}

/// What [`find`] finds.
pub(super) struct Top {
    pub header: Header,
    pub separator: Option<u8>,
    /// The columns up to the last that has a name.
    pub named: usize,
    /// How many of the fetched lines come before the rows.
    pub lines: usize,
}

struct Search<'a> {
    preview: &'a mut dyn Preview,
    lines: Vec<Line>,
    names: HashSet<String>,
    patterns: Vec<WildMatch>,
}

/// The header is the line that names the hinted columns, or else the first that looks like one.
pub(super) fn find(
    preview: &mut dyn Preview,
    file: &str,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Result<Top> {
    let names = HashSet::from_iter(options.names.iter().map(|name| fold(name)));
    let patterns = names.iter().filter(|name| name.contains(['*', '?']));
    let patterns = patterns.map(|pattern| WildMatch::new(pattern)).collect();
    let mut search = Search { preview, lines: Vec::new(), names, patterns };
    let shaped = search.by_shape()?.ok_or_else(|| Error::new(file, ErrorKind::Empty))?;
    let index = search.by_names(shaped)?;
    let (line, cut) = (search.lines[index].number, search.cut(index));
    let fail = |kind| Error::new(file, kind).at_line(line);
    if Shape::of(&search.lines[index]).only_numbers && search.count_named(cut) == 0 {
        return Err(fail(ErrorKind::NoHeader));
    }
    let (separator, mut cells) = (cut.separator, cut.cells.clone());
    if index > 0 {
        findings
            .push(Finding::Title { text: Shape::cut(&search.lines[0]).text(), header_line: line });
    }
    if search.has_row_names(index, separator, &cells)?.ok_or_else(|| fail(ErrorKind::RowNames))? {
        cells.insert(0, String::new());
        findings.push(Finding::RowNames);
    }
    let named = width(&cells);
    let name = |(column, name): (usize, String)| {
        if name.is_empty() { Header::placeholder(column) } else { name }
    };
    let header =
        Header::new(file, line, Format::Csv, cells.into_iter().enumerate().map(name).collect())?;
    let units = if header.names().len() > 1 { search.unit_rows(index + 1, separator)? } else { 0 };
    let finding = |&Line { number: line, .. }: &Line| match options.keep_empty_rows {
        true => Finding::Kept { line, what: "units" },
        false => Finding::Units { line },
    };
    findings.extend(search.lines[index + 1..][..units].iter().map(finding));
    let lines = index + 1 + if options.keep_empty_rows { 0 } else { units };
    Ok(Top { header, separator, named, lines })
}

impl Search<'_> {
    fn has(&mut self, index: usize, may_wait: bool) -> Result<bool> {
        Ok(index < self.lines.len() || self.preview.fetch(&mut self.lines, may_wait)?)
    }

    /// Looks as far as the first row of data, which tells a header from a title.
    fn by_shape(&mut self) -> Result<Option<usize>> {
        let mut best = None::<(usize, Shape)>;
        for index in 0..SHAPED_LINES {
            if best.as_ref().is_some_and(|best| best.1.only_numbers) || !self.has(index, true)? {
                break;
            }
            let shape = Shape::of(&self.lines[index]);
            match &best {
                Some((above, top)) if !top.is_title_of(&shape) => {
                    if top.is_header_of(&shape) || self.count_named(self.cut(*above)) > 0 {
                        break;
                    }
                }
                _ => best = Some((index, shape)),
            }
        }
        Ok(best.map(|best| best.0))
    }

    /// The line that has the most hinted names and, of equals, the most cells; or else the `shaped`.
    fn by_names(&mut self, shaped: usize) -> Result<usize> {
        if self.names.is_empty() {
            return Ok(shaped);
        }
        let (named, shaped_width, _) = self.rank(shaped);
        let is_wider = |line: &Line| width(&Shape::cut(line).cells) > shaped_width + 1;
        if shaped == 0 && named > 0 && !self.lines[1..].iter().any(is_wider) {
            return Ok(shaped);
        }
        while self.lines.len() < NAMED_LINES && self.has(self.lines.len(), false)? {}
        // A row of data may hold a name too. So a header further down must be wider, or else differ
        // from the line below it, or from the first choice, in having no values.
        let has_values = |index| index < self.lines.len() && self.cut(index).has_values();
        let may_be_header = |&index: &usize| {
            index <= shaped
                || self.rank(index).1 > shaped_width
                || (!has_values(index) && (has_values(shaped) || has_values(index + 1)))
        };
        let best = (0..self.lines.len()).filter(may_be_header).max_by_key(|&it| self.rank(it));
        Ok(best.filter(|&best| self.rank(best).0 > 0).unwrap_or(shaped))
    }

    fn rank(&self, index: usize) -> (usize, usize, Reverse<usize>) {
        let cut = self.cut(index);
        (self.count_named(cut), width(&cut.cells), Reverse(index))
    }

    fn count_named(&self, cut: &Cut) -> usize {
        let is_hinted = |name: &String| {
            self.names.contains(name) || self.patterns.iter().any(|it| it.matches(name))
        };
        let cells = cut.cells.iter().take(if self.names.is_empty() { 0 } else { usize::MAX });
        let names = cells.filter(|cell| !cell.is_empty()).map(|cell| fold(cell));
        HashSet::<String>::from_iter(names.filter(is_hinted)).len()
    }

    /// The cut of a line as a header: the one on which it agrees with the line below.
    fn cut(&self, index: usize) -> &Cut {
        let (line, usual) = (&self.lines[index], Shape::cut(&self.lines[index]));
        let agrees = |cut: &Cut, row: &Cut| {
            let (names, cells) = (cut.cells.len(), row.cells.len());
            if cut.separator.is_some() {
                let fits = (width(&row.cells)..=cells).contains(&width(&cut.cells));
                return (names == cells || fits) && !cut.cells.iter().any(|it| it.ends_with(','));
            }
            // `body mass` over `12 kg` is one column.
            let is_sure = cut.quoted[1]
                || self.count_named(cut) > self.count_named(usual)
                || row.cells.iter().filter(|cell| is_number(cell)).count() > 1;
            let is_unclaimed = usual.cells.len() == 1 && self.count_named(usual) == 0;
            is_sure
                && (usual.separator.is_none() || is_unclaimed)
                && (names..=names + 1).contains(&cells)
        };
        let row = |cut: &Cut| self.lines.get(index + 1)?.under(cut.separator);
        let mut cuts = line.cuts.iter().filter(|cut| cut.cells.len() > 1);
        cuts.find(|cut| row(cut).is_some_and(|row| agrees(cut, row))).unwrap_or(usual)
    }

    /// The cuts of the rows that have arrived from `first` on, up to a few.
    fn rows(&mut self, first: usize, separator: Option<u8>) -> Result<Vec<&Cut>> {
        let mut end = first;
        while end <= first + SHAPED_LINES && self.has(end, false)? {
            end += 1;
        }
        Ok(self.lines[first..end].iter().map_while(|line| line.under(separator)).collect())
    }

    /// Whether each row starts with a name that the header has no cell for, as R writes them.
    /// `None` if the rows may as well end in a spare separator.
    fn has_row_names(
        &mut self,
        header: usize,
        separator: Option<u8>,
        names: &[String],
    ) -> Result<Option<bool>> {
        let is_longer = |row: &Cut| row.cells.len() == names.len() + 1;
        let first = self.lines.get(header + 1).and_then(|line| line.under(separator));
        if !first.is_some_and(is_longer) || width(names) < names.len() || names[0].is_empty() {
            return Ok(Some(false));
        }
        let rows = self.rows(header + 1, separator)?;
        let firsts = Vec::from_iter(rows.iter().map(|row| row.cells[0].as_str()));
        let are_different = HashSet::<_>::from_iter(&firsts).len() == rows.len();
        let are_quoted = rows.iter().all(|row| row.quoted[0]);
        let do_count =
            rows.len() > 1 && firsts.iter().zip(1..).all(|(cell, n)| cell.parse() == Ok(n));
        Ok(if !are_different || !rows.iter().all(|row| is_longer(row)) {
            Some(false)
        } else if rows.iter().any(|row| width(&row.cells) > names.len()) {
            let is_name =
                |cell: &&str| cell.bytes().all(|it| it.is_ascii_digit()) || !is_value(cell);
            let are_names = rows.len() > 1 && firsts.iter().all(is_name);
            // Between commas, a further cell may be the decimals of a number.
            Some(are_quoted || do_count || (are_names && separator != Some(b',')))
        } else if are_quoted && rows.iter().any(|row| !row.quoted[1] && is_number(&row.cells[0])) {
            // R quotes a number only where it is a name.
            Some(true)
        } else {
            (!(do_count || are_quoted) || separator != Some(b'\t')).then_some(false)
        })
    }

    /// How many rows from `first` on have words over the columns of values, and nothing or brackets
    /// over the others.
    fn unit_rows(&mut self, first: usize, separator: Option<u8>) -> Result<usize> {
        if self.lines.get(first).and_then(|line| line.under(separator)).is_none_or(Cut::has_values)
        {
            return Ok(0);
        }
        let rows = self.rows(first, separator)?;
        let wordy = rows.iter().take(MOST_UNIT_ROWS).take_while(|row| !row.has_values()).count();
        let (above, below) = rows.split_at(wordy);
        // Whether each column has shown a value, and whether it has shown a word.
        let mut shown =
            vec![[false; 2]; above.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
        for row in below {
            for (cell, shown) in row.cells.iter().zip(&mut shown).filter(|it| !is_missing(it.0)) {
                shown[usize::from(!is_value(cell))] = true;
            }
        }
        let is_bracketed = |cell: &str| cell.starts_with(['[', '(']) && cell.ends_with([']', ')']);
        let holds_units = |row: &&&Cut| {
            let words = || row.cells.iter().zip(&shown).filter(|(cell, _)| !is_missing(cell));
            words().any(|(_, shown)| *shown == [true, false])
                && words().all(|(cell, shown)| !shown[1] || is_bracketed(cell))
        };
        Ok(above.iter().take_while(holds_units).count())
    }
}

impl Cut {
    fn text(&self) -> Excerpt {
        let joint = self.separator.map_or(' ', char::from);
        Excerpt::new(self.cells.join(&joint.to_string()).trim_matches(joint))
    }

    /// Whether some cell is a number, a date or a time.
    fn has_values(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell))
    }
}

impl Line {
    fn under(&self, separator: Option<u8>) -> Option<&Cut> {
        self.cuts.iter().find(|cut| cut.separator == separator)
    }
}

/// The number of cells up to the last that is not blank.
pub(super) fn width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().trim().is_empty()).map_or(0, |last| last + 1)
}

/// What a line looks like under the separator that suits it best.
struct Shape {
    separator: Option<u8>,
    /// The cells, and those up to the last that is not blank.
    cells: usize,
    width: usize,
    has_values: bool,
    only_numbers: bool,
    has_spaces: bool,
}

impl Shape {
    /// The first cut with the most cells. White space counts only where nothing else can be.
    fn cut(line: &Line) -> &Cut {
        let size = |cut: &&Cut| cut.separator.map(|_| cut.cells.len());
        line.cuts.iter().rev().max_by_key(size).expect("a line has a cut")
    }

    fn of(line: &Line) -> Self {
        let (best, cuts) = (Self::cut(line), || line.cuts.iter().map(|cut| &cut.cells));
        let only_numbers =
            cuts().any(|cells| cells.iter().all(|it| it.is_empty() || is_number(it)));
        let mut separated = line.cuts.iter().filter(|cut| cut.separator.is_some() || cut.quoted[0]);
        Self {
            separator: best.separator,
            cells: best.cells.len(),
            width: width(&best.cells),
            has_values: only_numbers || separated.any(Cut::has_values),
            only_numbers,
            has_spaces: best.cells.iter().any(|cell| cell.contains(' ')),
        }
    }

    /// A title is narrower than a line of names below it.
    fn is_title_of(&self, below: &Self) -> bool {
        let names = if self.width == 1 { !below.only_numbers } else { !below.has_values };
        let other_separator = self.separator != below.separator && self.width == below.width;
        names && (self.width < below.width || (other_separator && self.width > 1))
    }

    /// Whether `below` is surely data, and not a further line of a title.
    fn is_header_of(&self, below: &Self) -> bool {
        let prose = self.width == 1 && (self.cells > 1 || self.has_spaces || below.has_spaces);
        let fits = self.width > 1 && self.width == self.cells && self.cells == below.cells;
        below.has_values || fits || (self.width == below.width && !prose)
    }
}
