//! The logo, in a colour for each state.

use image::imageops::colorops::grayscale_alpha;

pub const SIDE: u32 = 32;
const LOGO: &[u8] = include_bytes!("logo.png");
const DOT_RADIUS: f32 = 7.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Off,
    On,
    Asking,
    Halted,
}

/// Each pixel's red, green, blue and alpha.
pub fn pixels(mood: Mood) -> Vec<u8> {
    let logo = image::load_from_memory(LOGO).expect("a valid image");
    let mut icon = match mood {
        Mood::Off | Mood::Halted => image::DynamicImage::from(grayscale_alpha(&logo.into_rgba8())).into_rgba8(),
        Mood::On | Mood::Asking => logo.into_rgba8(),
    };
    let dot = match mood {
        Mood::Asking => [255, 150, 0, 255],
        Mood::Halted => [225, 45, 45, 255],
        Mood::Off | Mood::On => return icon.into_raw(),
    };
    for (x, y, pixel) in icon.enumerate_pixels_mut() {
        if ((SIDE - x) as f32 - DOT_RADIUS).hypot(y as f32 - DOT_RADIUS) < DOT_RADIUS {
            pixel.0 = dot;
        }
    }
    icon.into_raw()
}
