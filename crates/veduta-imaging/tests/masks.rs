use veduta_imaging::{Mask, Rgba, RgbaImage, crop, png};

const SIZE: (u32, u32) = (9, 7);

fn ramp() -> RgbaImage {
    RgbaImage::from_fn(SIZE.0, SIZE.1, |x, y| Rgba([x as u8, y as u8, 0, 255]))
}

fn ring() -> Mask {
    Mask::from_fn(SIZE, |x, y| x.abs_diff(5).max(y.abs_diff(3)) == 2)
}

#[test]
fn a_change_to_any_pixel_shows_in_the_checksum_of_its_own_side() {
    let (mask, before) = (ring(), ring().checksums(&ramp()));
    for (x, y, _) in ramp().enumerate_pixels() {
        let mut changed = ramp();
        changed.get_pixel_mut(x, y)[3] -= 1;
        let after = mask.checksums(&changed);
        assert_eq!([before[0] != after[0], before[1] == after[1]], [mask.is_open(x, y); 2], "{x}, {y}");
    }
}

#[test]
fn a_mask_reads_the_same_in_each_form() {
    let files = [
        ring().png(),
        png(&ring().white_on_black()).bytes.into(),
        png(&ring().transparent_hole()).bytes.into(),
    ];
    for file in files {
        assert_eq!(Mask::read(&file, SIZE).unwrap(), ring());
    }
    assert_eq!(ring().bounds(), Some([3, 1, 5, 5]));
}

#[test]
fn a_region_stops_at_the_edge() {
    assert_eq!(Mask::of_region(SIZE, [6, 5, u32::MAX, 40]).bounds(), Some([6, 5, 3, 2]));
    assert_eq!(Mask::of_region(SIZE, [9, 0, 3, 3]).bounds(), None);
    let corner = crop(&ramp(), [7, 5, 10, 10]);
    assert_eq!((corner.dimensions(), corner.get_pixel(1, 1).0), ((2, 2), [8, 6, 0, 255]));
    assert_eq!(crop(&ramp(), [20, 20, 1, 1]).dimensions(), (0, 0));
}
