use veduta_lab::sim::{Scene, draw, read};

#[test]
fn a_drawn_scene_is_read_back_from_its_pixels() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let scene = Scene::from_fn(|aspect| Some(random.u8(aspect.values())));
        assert_eq!(read(&veduta_imaging::png(&draw(scene)).bytes), Some(scene));
    }
}
