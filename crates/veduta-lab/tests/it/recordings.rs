use serde_json::json;
use veduta_lab::trajectory::Recording;

#[test]
fn an_earlier_releases_episode_on_tokens_shows_no_pictures() {
    let hides_pictures = |width: u32, height: u32| {
        let settings = json!({ "size": { "width": width, "height": height } });
        let started = json!({ "event": "started", "request": "a fox", "settings": settings, "setup": null });
        let recording: Recording = serde_json::from_value(json!({ "events": [started] })).unwrap();
        recording.episode().settings.hides_pictures
    };
    assert_eq!([hides_pictures(6, 1), hides_pictures(32, 32)], [true, false]);
}
