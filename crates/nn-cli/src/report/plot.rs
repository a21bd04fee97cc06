//! Drawing with plotters. Series differ in shape as well as in colour.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;

use super::axis::Axis;
use super::page::{Body, Key, Symbol};

/// Plotters rounds to whole units, so a plot is drawn three times as large as it is shown.
const SIZE: (u32, u32) = (990, 800);
/// Plotters divides this by 1.24.
const FONT_SIZE: f64 = 45.0;
const CHARACTER_WIDTH: u32 = 21;

pub const INK: RGBColor = RGBColor(31, 41, 51);
const SOFT: RGBColor = RGBColor(86, 97, 109);
const GRID: RGBColor = RGBColor(230, 233, 237);
/// Okabe and Ito's colours, which most colour-blind readers can tell apart, then three of Tol's.
const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(40, 40, 40),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
];
/// The corners of each shape, in tenths of the radius. A circle has none.
const SHAPES: [&[(i32, i32)]; COLOURS.len()] = [
    &[],
    &[(0, -13), (13, 10), (-13, 10)],
    &[(-9, -9), (9, -9), (9, 9), (-9, 9)],
    &[(0, -13), (13, 0), (0, 13), (-13, 0)],
    &[(0, 13), (13, -10), (-13, -10)],
    &[(13, 0), (-10, 13), (-10, -13)],
    &[(-11, -11), (11, -11), (-11, 11), (11, 11)],
    &[(-13, 0), (10, 13), (10, -13)],
    &[(-11, -11), (-11, 11), (11, -11), (11, 11)],
    &[(-5, -13), (5, -13), (5, 13), (-5, 13)],
];

pub type Point = (f64, f64);

/// The look of a series.
#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: RGBColor,
    shape: usize,
}

impl Pen {
    /// How many differ from one another.
    pub const DISTINCT: usize = COLOURS.len();

    pub fn nth(index: usize) -> Self {
        Self { colour: COLOURS[index % COLOURS.len()], shape: index % SHAPES.len() }
    }

    pub fn round(colour: RGBColor) -> Self {
        Self { colour, shape: 0 }
    }

    pub fn square(colour: RGBColor) -> Self {
        Self { colour, shape: 2 }
    }

    pub fn key(self, label: impl Into<String>) -> Key {
        let RGBColor(red, green, blue) = self.colour;
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        let percent = |tenths: i32| 50 + tenths * 50 / 13;
        let corner = |&(x, y): &(i32, i32)| format!("{}% {}%", percent(x), percent(y));
        let outline = match SHAPES[self.shape] {
            [] => "circle(42%)".into(),
            corners => format!("polygon({})", Vec::from_iter(corners.iter().map(corner)).join(",")),
        };
        Key { label: label.into(), colour, symbol: Symbol::Outline(outline) }
    }
}

/// The legend's entry for a [`Plot::guide`].
pub fn guide_key(label: impl Into<String>) -> Key {
    Key { symbol: Symbol::Stroke("dashed"), ..Pen::round(SOFT).key(label) }
}

pub struct Plot<'a, 'b> {
    chart: ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>,
}

/// A plot with these axes, as `draw` fills it.
pub fn plot(x: &Axis, y: &Axis, draw: impl FnOnce(&mut Plot)) -> Body {
    let widest = |axis: &Axis| {
        let characters = axis.ticks.iter().map(|(_, label)| label.chars().count()).max();
        CHARACTER_WIDTH * characters.unwrap_or(0) as u32
    };
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let chart = ChartBuilder::on(&area)
            .margin_top(26)
            .margin_right(widest(x) / 2)
            .x_label_area_size(66)
            .y_label_area_size((widest(y) + 32).max(widest(x) / 2))
            .build_cartesian_2d(x.clone(), y.clone());
        let mut plot = Plot { chart: drawn(chart) };
        drawn(
            (plot.chart.configure_mesh())
                .light_line_style(TRANSPARENT)
                .bold_line_style(GRID.stroke_width(3))
                .axis_style(TRANSPARENT)
                .set_tick_mark_size(LabelAreaPosition::Left, 8)
                .set_tick_mark_size(LabelAreaPosition::Bottom, 13)
                .label_style(("sans-serif", FONT_SIZE, &SOFT))
                .draw(),
        );
        draw(&mut plot);
    }
    Body::Svg(svg)
}

impl Plot<'_, '_> {
    /// Rows of data, smaller and fainter as the `crowd` in the whole plot grows.
    pub fn scatter(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen, crowd: usize) {
        let (radius, opacity) = match crowd {
            ..60 => (11, 0.8),
            60..600 => (8, 0.55),
            _ => (6, 0.4),
        };
        self.shapes(points, pen, radius, opacity);
    }

    pub fn marks(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        self.shapes(points, pen, 11, 1.0);
    }

    /// A dot with a rim, which shows on any ground.
    pub fn bead(&mut self, point: Point, colour: RGBColor) {
        let dots =
            [(8, WHITE), (6, colour)].map(|(size, fill)| Circle::new(point, size, fill.filled()));
        drawn(self.chart.draw_series(dots));
    }

    /// A lone point is drawn as a mark.
    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        let mut points = Vec::from_iter(points.into_iter().filter(is_finite));
        points.dedup_by_key(|point| self.chart.backend_coord(point));
        if points.len() == 1 {
            return self.marks(points, pen);
        }
        drawn(self.chart.draw_series([PathElement::new(points, pen.colour.stroke_width(6))]));
    }

    /// The `index`th of several lines. A few marks along each tell them apart, and are staggered so
    /// that lines which coincide still show.
    pub fn marked_line(&mut self, points: &[Point], pen: Pen, index: usize) {
        self.line(points.iter().copied(), pen);
        let gap = points.len().div_ceil(5).max(1);
        let first = gap * (2 * index % 5 * 2 + 1) / 10;
        self.marks(points.iter().copied().skip(first).step_by(gap), pen);
    }

    pub fn whisker(&mut self, x: f64, [low, high]: [f64; 2], pen: Pen) {
        let style = pen.colour.mix(0.5).stroke_width(4);
        drawn(self.chart.draw_series([PathElement::new([(x, low), (x, high)], style)]));
    }

    /// A dashed line to compare with.
    pub fn guide(&mut self, from: Point, to: Point) {
        drawn(self.chart.draw_series(DashedLineSeries::new(
            [from, to],
            14,
            12,
            SOFT.stroke_width(3),
        )));
    }

    /// The corners of the plot, the lower left first.
    pub fn corners(&self) -> [Point; 2] {
        let axes = self.chart.as_coord_spec();
        let (x, y) = (axes.x_spec().range(), axes.y_spec().range());
        [(x.start, y.start), (x.end, y.end)]
    }

    pub fn rectangle(&mut self, corners: [Point; 2], colour: RGBAColor) {
        drawn(self.chart.draw_series([Rectangle::new(corners, colour.filled())]));
    }

    fn shapes(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        pen: Pen,
        radius: i32,
        opacity: f64,
    ) {
        let (points, style) =
            (points.into_iter().filter(is_finite), pen.colour.mix(opacity).filled());
        let corners = SHAPES[pen.shape].iter().map(|(x, y)| (x * radius / 10, y * radius / 10));
        let corners = Vec::from_iter(corners);
        if corners.is_empty() {
            drawn(self.chart.draw_series(points.map(|point| Circle::new(point, radius, style))));
        } else {
            let shape = |point| EmptyElement::at(point) + Polygon::new(corners.clone(), style);
            drawn(self.chart.draw_series(points.map(shape)));
        }
    }
}

fn is_finite(&(x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}

fn drawn<T>(result: Result<T, DrawingAreaErrorKind<std::io::Error>>) -> T {
    result.expect("a string takes any drawing")
}
