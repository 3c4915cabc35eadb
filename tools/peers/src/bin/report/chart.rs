use crate::frames::Comparison;

const LEFT: f64 = 170.0;
const LONGEST: f64 = 380.0;
const ROW: usize = 48;
const TOP: usize = 44;

/// A pair of bars for each comparison, all on one scale.
pub fn draw(comparisons: &[Comparison]) -> String {
    let slowest = comparisons.iter().map(|it| it.bevy.max(it.metes)).fold(0.0, f64::max);
    let height = TOP + comparisons.len() * ROW;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-weight="bold">A whole frame of a million entities, on two threads. Shorter is faster.</text>
"##
    );
    for (row, Comparison { name, bevy, metes }) in comparisons.iter().enumerate() {
        let top = TOP + row * ROW;
        svg += &format!("<text x=\"12\" y=\"{}\">{name}</text>\n", top + 22);
        let ratio = format!(", {} times as fast", two_figures(bevy / metes));
        for (y, who, time, colour, note) in
            [(top, "Bevy", bevy, "#aaa", ""), (top + 18, "Metes", metes, "#1769aa", &ratio)]
        {
            let width = (time / slowest * LONGEST).max(1.0);
            svg += &format!("<rect x=\"{LEFT}\" y=\"{y}\" width=\"{width:.1}\" height=\"16\" fill=\"{colour}\"/>");
            let (x, y, time) = (LEFT + width + 6.0, y + 13, two_figures(*time));
            svg += &format!("<text x=\"{x:.1}\" y=\"{y}\">{who} {time} ms{note}</text>\n");
        }
    }
    svg + "</svg>\n"
}

fn two_figures(value: f64) -> String {
    let decimals = 1 - value.log10().floor() as i32;
    format!("{:.*}", decimals.max(0) as usize, (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals))
}
