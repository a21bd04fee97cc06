//! From Arrow's arrays, which Parquet is decoded to as well, to the cells of a column.

use std::borrow::Cow;
use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{AnyDictionaryArray, Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};

use super::ticks;
use crate::Cell;
use crate::cell::number::HUGE;
use crate::table::column::Column;
use crate::table::spelling::Spelling;

type Prepared = (f64, Option<Spelling>);

/// The values of an array, whatever lies under its nulls included.
enum Values<'a> {
    Numbers(Cow<'a, [f64]>, Spelling),
    Cells(Box<dyn Fn(usize) -> Cell<'a> + 'a>),
}

/// Whether each value of this type is one cell.
pub(super) fn is_flat(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => {
            is_flat(values) && !matches!(**values, DataType::Dictionary(..))
        }
        DataType::Interval(_) | DataType::RunEndEncoded(..) => false,
        _ => !data_type.is_nested(),
    }
}

/// Adds [flat](is_flat) arrays to one column.
pub(super) struct Filler<'c> {
    column: &'c mut Column,
    /// The last dictionary, and the cells for those of its entries that have occurred.
    known: Option<(ArrayRef, Vec<Option<Prepared>>)>,
}

impl<'c> Filler<'c> {
    pub fn new(column: &'c mut Column) -> Self {
        if column.cells.is_empty() {
            column.arrays.clear();
        }
        Self { column, known: None }
    }

    pub fn add(&mut self, array: &ArrayRef) {
        if self.column.is_verbatim {
            self.column.arrays.push(array.clone());
        }
        if let Some(dictionary) = array.as_any_dictionary_opt() {
            return self.add_coded(dictionary);
        }
        let exact = self.column.is_verbatim.then(|| Values::exact(array)).flatten();
        match exact.unwrap_or_else(|| Values::of(array)) {
            Values::Numbers(numbers, spelling) => self.add_numbers(array, numbers, spelling),
            values => {
                for row in 0..array.len() {
                    let cell = values.prepare(array, row, self.column);
                    self.column.push_prepared(cell);
                }
            }
        }
    }

    fn add_numbers(&mut self, array: &ArrayRef, mut numbers: Cow<[f64]>, spelling: Spelling) {
        // With no early exit, this is vectorised.
        let are_finite = numbers.iter().fold(true, |all, number| all & number.is_finite());
        if !are_finite || array.null_count() > 0 {
            let (cells, blank) = (numbers.to_mut(), self.column.prepare(&Cell::BLANK).0);
            for cell in cells.iter_mut().filter(|cell| !are_finite && !cell.is_finite()) {
                *cell = self.column.prepare(&Cell::Number(*cell)).0;
            }
            if let Some(nulls) = array.nulls() {
                (!nulls.inner()).set_indices().for_each(|row| cells[row] = blank);
            }
            if cells.iter().all(|cell| cell.is_nan()) {
                return self.column.cells.extend_from_slice(cells);
            }
        }
        self.column.extend_numbers(&numbers, spelling);
    }

    fn add_coded(&mut self, array: &dyn AnyDictionaryArray) {
        let (column, entries) = (&mut *self.column, array.values());
        if entries.is_empty() {
            return (0..array.len()).for_each(|_| column.push(&Cell::BLANK));
        }
        self.known.take_if(|known| !known.0.to_data().ptr_eq(&entries.to_data()));
        let (_, known) =
            self.known.get_or_insert_with(|| (entries.clone(), vec![None; entries.len()]));
        let (values, nulls, mut blank) = (Values::of(entries), array.keys().nulls(), None);
        let mut cells = Vec::with_capacity(array.len());
        for (row, key) in array.normalized_keys().into_iter().enumerate() {
            let (cell, spelling) = match nulls.is_some_and(|nulls| nulls.is_null(row)) {
                true => *blank.get_or_insert_with(|| column.prepare(&Cell::BLANK)),
                false => *known[key].get_or_insert_with(|| values.prepare(entries, key, column)),
            };
            if let Some(spelling) = spelling {
                column.spellings.push(column.cells.len() + row, spelling);
            }
            cells.push(cell);
        }
        column.cells.extend_from_slice(&cells);
    }
}

impl<'a> Values<'a> {
    fn of(array: &'a dyn Array) -> Self {
        use {DataType as Type, TimeUnit::*};
        const MILLI: i64 = 1000;
        const MICRO: i64 = 1_000_000;
        const NANO: i64 = 1_000_000_000;
        match array.data_type() {
            Type::Float64 => {
                let numbers = &array.as_primitive::<Float64Type>().values()[..];
                Self::Numbers(numbers.into(), Spelling::DOUBLE)
            }
            Type::Float32 => numbers::<Float32Type>(array, Spelling::SINGLE, f64::from),
            Type::Float16 => numbers::<Float16Type>(array, Spelling::SINGLE, f64::from),
            Type::Int8 => whole::<Int8Type>(array, f64::from),
            Type::Int16 => whole::<Int16Type>(array, f64::from),
            Type::Int32 => whole::<Int32Type>(array, f64::from),
            Type::Int64 => whole::<Int64Type>(array, |it| it as f64),
            Type::UInt8 => whole::<UInt8Type>(array, f64::from),
            Type::UInt16 => whole::<UInt16Type>(array, f64::from),
            Type::UInt32 => whole::<UInt32Type>(array, f64::from),
            Type::UInt64 => whole::<UInt64Type>(array, |it| it as f64),
            &Type::Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale, |it| it.into()),
            &Type::Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale, |it| it as f64),
            &Type::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale, |it| it as f64),
            &Type::Decimal256(_, scale) => decimals::<Decimal256Type>(array, scale, |it| {
                it.to_i128().map_or(f64::INFINITY, |it| it as f64)
            }),
            Type::Date32 => numbers::<Date32Type>(array, Spelling::DATE, f64::from),
            Type::Date64 => dates::<Date64Type, MILLI>(array),
            // The ticks are in UTC, and the zone only says how to show them.
            Type::Timestamp(Second, _) => dates::<TimestampSecondType, 1>(array),
            Type::Timestamp(Millisecond, _) => dates::<TimestampMillisecondType, MILLI>(array),
            Type::Timestamp(Microsecond, _) => dates::<TimestampMicrosecondType, MICRO>(array),
            Type::Timestamp(Nanosecond, _) => dates::<TimestampNanosecondType, NANO>(array),
            Type::Time32(Second) => times::<Time32SecondType, 1>(array),
            Type::Time32(_) => times::<Time32MillisecondType, MILLI>(array),
            Type::Time64(Microsecond) => times::<Time64MicrosecondType, MICRO>(array),
            Type::Time64(_) => times::<Time64NanosecondType, NANO>(array),
            Type::Duration(Second) => times::<DurationSecondType, 1>(array),
            Type::Duration(Millisecond) => times::<DurationMillisecondType, MILLI>(array),
            Type::Duration(Microsecond) => times::<DurationMicrosecondType, MICRO>(array),
            Type::Duration(Nanosecond) => times::<DurationNanosecondType, NANO>(array),
            Type::Boolean => cells(array.as_boolean(), |it, row| it.value(row).into()),
            Type::Utf8 => cells(array.as_string::<i32>(), |it, row| it.value(row).into()),
            Type::LargeUtf8 => cells(array.as_string::<i64>(), |it, row| it.value(row).into()),
            Type::Utf8View => cells(array.as_string_view(), |it, row| it.value(row).into()),
            Type::Binary => cells(array.as_binary::<i32>(), |it, row| lossy(it.value(row))),
            Type::LargeBinary => cells(array.as_binary::<i64>(), |it, row| lossy(it.value(row))),
            Type::BinaryView => cells(array.as_binary_view(), |it, row| lossy(it.value(row))),
            Type::FixedSizeBinary(_) => {
                cells(array.as_fixed_size_binary(), |it, row| lossy(it.value(row)))
            }
            // Of the flat types, that leaves the one whose values are all null.
            _ => cells(array, |_, _| Cell::BLANK),
        }
    }

    /// As text, for the types that have more digits than an `f64`.
    fn exact(array: &'a dyn Array) -> Option<Self> {
        fn moments<T: ArrowTimestampType, const PER_SECOND: i64>(array: &dyn Array) -> Values<'_> {
            cells(array.as_primitive::<T>(), |it, row| match it.value_as_datetime(row) {
                Some(moment) if it.value(row) % (PER_SECOND / 1000) != 0 => {
                    format!("{moment:?}").into()
                }
                _ => Cell::Date(ticks::date(it.value(row), PER_SECOND)),
            })
        }
        fn digits<T: DecimalType>(array: &dyn Array) -> Values<'_> {
            cells(array.as_primitive::<T>(), |it, row| it.value_as_string(row).into())
        }
        Some(match array.data_type() {
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                moments::<TimestampMicrosecondType, 1_000_000>(array)
            }
            DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                moments::<TimestampNanosecondType, 1_000_000_000>(array)
            }
            DataType::Decimal64(..) => digits::<Decimal64Type>(array),
            DataType::Decimal128(..) => digits::<Decimal128Type>(array),
            DataType::Decimal256(..) => digits::<Decimal256Type>(array),
            _ => return None,
        })
    }

    /// What `column` would store for a row of the `array` that has these values.
    #[inline]
    fn prepare(&self, array: &ArrayRef, row: usize, column: &mut Column) -> Prepared {
        match self {
            _ if array.is_null(row) => column.prepare(&Cell::BLANK),
            Self::Numbers(all, spelling) if all[row].is_finite() => (all[row], Some(*spelling)),
            Self::Numbers(all, _) => column.prepare(&Cell::Number(all[row])),
            Self::Cells(cell) => column.prepare(&cell(row)),
        }
    }
}

fn cells<'a, A: ?Sized>(array: &'a A, cell: impl Fn(&'a A, usize) -> Cell<'a> + 'a) -> Values<'a> {
    Values::Cells(Box::new(move |row| cell(array, row)))
}

fn lossy(bytes: &[u8]) -> Cell<'_> {
    Cell::Text(String::from_utf8_lossy(bytes))
}

fn numbers<T: ArrowPrimitiveType>(
    array: &dyn Array,
    spelling: Spelling,
    convert: impl Fn(T::Native) -> f64,
) -> Values<'_> {
    let values = array.as_primitive::<T>().values();
    Values::Numbers(values.iter().map(|&value| convert(value)).collect(), spelling)
}

fn whole<T: ArrowPrimitiveType<Native: Into<i128>>>(
    array: &dyn Array,
    convert: impl Fn(T::Native) -> f64,
) -> Values<'_> {
    match numbers::<T>(array, Spelling::DOUBLE, convert) {
        Values::Numbers(all, _) if all.iter().any(|number| number.abs() >= HUGE) => {
            cells(array.as_primitive::<T>(), |it, row| Into::<i128>::into(it.value(row)).into())
        }
        numbers => numbers,
    }
}

fn decimals<T: ArrowPrimitiveType<Native: Display>>(
    array: &dyn Array,
    scale: i8,
    convert: fn(T::Native) -> f64,
) -> Values<'_> {
    let divisor = (0..=22).contains(&scale).then(|| 10_u128.pow(scale as u32) as f64);
    cells(array.as_primitive::<T>(), move |array, row| {
        let digits = array.value(row);
        match (convert(digits), divisor) {
            // Both operands are exact, so the result is correctly rounded.
            (whole, Some(divisor)) if whole.abs() < HUGE => Cell::Number(whole / divisor),
            _ if scale == 0 => digits.to_string().into(),
            _ => format!("{digits}e{}", -i32::from(scale)).parse::<f64>().ok().into(),
        }
    })
}

fn dates<T: ArrowPrimitiveType<Native = i64>, const PER_SECOND: i64>(
    array: &dyn Array,
) -> Values<'_> {
    numbers::<T>(array, Spelling::DATE, |it| ticks::date(it, PER_SECOND))
}

fn times<T: ArrowPrimitiveType<Native: Into<i64>>, const PER_SECOND: i64>(
    array: &dyn Array,
) -> Values<'_> {
    numbers::<T>(array, Spelling::TIME, |it| ticks::time(it.into(), PER_SECOND))
}
