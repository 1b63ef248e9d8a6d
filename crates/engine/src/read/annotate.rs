//! Drawing numbered boxes onto a screenshot. The page itself is never touched.

use image::{Rgb, RgbImage};
use tabwire_driver::Rect;

const COLOURS: [Rgb<u8>; 5] =
    [Rgb([200, 30, 60]), Rgb([20, 90, 200]), Rgb([10, 120, 60]), Rgb([130, 50, 180]), Rgb([170, 80, 0])];
const INK: Rgb<u8> = Rgb([255, 255, 255]);
/// The digits and `e`, each as seven rows of five dots.
const GLYPHS: [[u8; 7]; 11] = [
    [14, 17, 17, 17, 17, 17, 14],
    [4, 12, 4, 4, 4, 4, 14],
    [14, 17, 1, 2, 4, 8, 31],
    [30, 1, 1, 14, 1, 1, 30],
    [2, 6, 10, 18, 31, 2, 2],
    [31, 16, 30, 1, 1, 17, 14],
    [6, 8, 16, 30, 17, 17, 14],
    [31, 1, 2, 4, 8, 8, 8],
    [14, 17, 17, 14, 17, 17, 14],
    [14, 17, 17, 15, 1, 2, 12],
    [0, 0, 14, 17, 31, 16, 14],
];
const ADVANCE: i64 = 7;
const LABEL_HEIGHT: i64 = 11;

/// Frames each area, and labels it with its ref.
pub fn draw_boxes(image: &mut RgbImage, boxes: &[(u64, Rect)]) {
    for (index, (number, area)) in boxes.iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let (x, y, width, height) = (area.x as i64, area.y as i64, area.width as i64, area.height as i64);
        if x + width <= 0 || y + height <= 0 {
            continue;
        }
        for (left, top, across, down) in
            [(x, y, width, 1), (x, y + height, width + 1, 1), (x, y, 1, height), (x + width, y, 1, height)]
        {
            fill(image, left, top, across, down, colour);
        }
        let label = format!("e{number}");
        let (left, top) = (x.max(0), (y - LABEL_HEIGHT + 2).max(0));
        fill(image, left, top, label.len() as i64 * ADVANCE + 3, LABEL_HEIGHT, colour);
        for (place, character) in (0..).zip(label.chars()) {
            for (row, dots) in (0..).zip(GLYPHS[character.to_digit(10).unwrap_or(10) as usize]) {
                for column in (0..5).filter(|column| dots & (16 >> column) != 0) {
                    fill(image, left + 2 + place * ADVANCE + column, top + 2 + row, 2, 1, INK);
                }
            }
        }
    }
}

fn fill(image: &mut RgbImage, x: i64, y: i64, width: i64, height: i64, colour: Rgb<u8>) {
    for row in y.max(0)..(y + height).min(image.height().into()) {
        for column in x.max(0)..(x + width).min(image.width().into()) {
            image.put_pixel(column as u32, row as u32, colour);
        }
    }
}
