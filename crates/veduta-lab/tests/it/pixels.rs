use veduta_lab::sim::{Scene, cleanness, draw, read};

#[test]
fn a_drawn_scene_is_read_back_from_its_pixels() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let scene = Scene::from_fn(|aspect| Some(random.u8(aspect.values())));
        assert_eq!(read(&veduta_imaging::png(&draw(scene)).bytes), Some(scene));
    }
}

#[test]
fn a_faded_picture_keeps_its_scene_and_loses_cleanness() {
    let scene = Scene::from_fn(|aspect| Some(aspect.values().start));
    let mut faded = draw(scene);
    assert_eq!(cleanness(&veduta_imaging::png(&faded).bytes, scene), 1.0);
    for level in faded.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]) {
        *level = if *level < 128 { *level + 10 } else { *level - 10 };
    }
    let bytes = veduta_imaging::png(&faded).bytes;
    assert_eq!(read(&bytes), Some(scene));
    assert!((cleanness(&bytes, scene) - 0.8).abs() < 1e-9);
}
