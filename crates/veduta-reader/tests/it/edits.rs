//! Requests to reword, undo and tell a story in panels.

use proptest::prelude::*;
use veduta_reader::edits::{Rewordings, Side, Sort, Step, Which, is_of_the_painting, standing};
use veduta_reader::scene::{self, FollowUp, Scene};

/// Each as "old>new", with "?" where it may not be about words, and then whatever else was asked.
fn read(request: &str) -> String {
    let Some(all) = Rewordings::read(request) else { return "none".into() };
    let each = all.each.iter().map(|own| {
        format!("{}>{}{}", own.replacement.old, own.replacement.new, if own.is_sure { "" } else { "?" })
    });
    each.chain(all.rest).collect::<Vec<_>>().join(" | ")
}

fn which(request: &str) -> Which {
    Which::read(Rewordings::read(request).unwrap().each[0].replacement.which.as_deref().unwrap_or_default())
}

#[test]
fn a_change_of_words_is_read_however_it_is_put() {
    let cases = [
        ("On this flyer change $49 to $39 and nothing else", "$49>$39"),
        ("On this flyer, change $49 to $39. Keep everything else the same.", "$49>$39"),
        ("Please replace \"Summer Sale\" with \"Back to School\"", "Summer Sale>Back to School"),
        ("change $1,249.50 to $1,199", "$1,249.50>$1,199"),
        ("Change $49 to $39 and June 5 to June 12", "$49>$39 | June 5>June 12"),
        ("Change June 5, 2026 to June 12, 2027", "June 5, 2026>June 12, 2027"),
        ("change the price from $49 to $39", "$49>$39"),
        ("Change the price to $39", ">$39"),
        ("make the date 12 June", ">12 June"),
        ("Change Monday to Tuesday", "Monday>Tuesday?"),
        ("Change Tom to Ben and Jerry", "Tom>Ben and Jerry?"),
        ("Change First Prize to Top Prize", "First Prize>Top Prize?"),
        ("It should say 7pm, not 6pm", "6pm>7pm"),
        ("Make it say \"Open\" instead of \"Closed\"", "Closed>Open"),
        ("$49 -> $39", "$49>$39"),
        ("Remove \"SOLD OUT\"", "SOLD OUT>"),
        ("Change $49 to $39 and add a balloon", "$49>$39 | add a balloon"),
        ("把海报上的49元改成39元，其他不变", "49元>39元"),
        ("将“周六”替换为“周日”", "周六>周日"),
        ("把价格改成¥39", ">¥39"),
        ("把6月5日改为6月12日，把张三换成李四", "6月5日>6月12日 | 张三>李四?"),
        ("Make it 30% off instead of 20%", "20%>30%"),
        ("We now close at 5pm, not 4pm", "4pm>5pm"),
        ("Fix the typo: recieve should be receive", "recieve>receive?"),
        ("Move the quiz to October 16", ">October 16"),
        ("Actually make it November 24", ">November 24"),
        ("Change Mrs. Patel to Mr. Okafor", "Mrs. Patel>Mr. Okafor?"),
        ("Change Thursday to Friday because of the trip", "Thursday>Friday?"),
        ("把8折改成7折，谢谢", "8折>7折"),
        ("电话删掉", ">"),
        ("Change the sofa to green", "none"),
        ("Replace the cat with a dog", "none"),
        ("Change the title to blue", "none"),
        ("Make it night", "none"),
        ("Update this report with the new figures", "none"),
    ];
    for (request, expected) in cases {
        assert_eq!(read(request), expected, "{request}");
    }
}

#[test]
fn one_of_several_places_can_be_named() {
    assert_eq!(which("Change the second $49 to $39").place, Some(2));
    assert_eq!(which("把第二个49元改成39元").place, Some(2));
    assert!(which("Change $49 to $39 everywhere").is_all && which("change both $49 to $39").is_all);
    assert_eq!(which("Change $49 at the bottom to $39").sides, [Side::Bottom]);
    assert_eq!(which("Change $49 to $39 for adults").near, ["adults"]);
    assert_eq!(which("Change \"$49\" next to \"Adults\" to \"$39\"").near, ["adults"]);
    let adult = which("Change the adult price to $39");
    assert_eq!((adult.sort, adult.near), (Some(Sort::Price), vec!["adult".to_owned()]));
    assert_eq!(which("On this flyer change $49 to $39"), Which::default());
}

#[test]
fn an_edit_is_named_by_its_words_its_sort_or_its_number() {
    let edits = [
        (1, "Change $49 to $39"),
        (2, "Change June 5 to June 12"),
        (3, "Add a red hat"),
        (4, "把周六改成周日"),
    ];
    let named = |request| {
        Step::read(request).unwrap().named(&edits[..if veduta_core::text::has_han(request) { 4 } else { 3 }])
    };
    assert_eq!(named("Undo the price"), [1]);
    assert_eq!(named("undo the price change but keep the date"), [1]);
    assert_eq!(named("Undo the price and the date"), [1, 2]);
    assert_eq!(named("please undo the hats"), [3]);
    assert_eq!(named("Undo layer 2"), [2]);
    assert_eq!(named("Undo the first edit"), [1]);
    assert_eq!(named("undo $39"), [1]);
    assert_eq!(named("Undo everything"), [1, 2, 3]);
    assert_eq!(named("撤销价格的修改"), [1]);
    assert_eq!(named("Undo the moustache"), [0; 0]);
    assert!(Step::read("Undo the last change").unwrap().is_bare() && Step::read("撤销").unwrap().is_bare());
    assert_eq!(Step::read("Add an undo button"), None);
}

#[test]
fn edits_are_taken_back_in_everyday_words() {
    let standing = [(1, "Add a red balloon"), (2, "Put a pond here"), (3, "add a yellow kite")];
    let cases: [(&str, bool, &[usize]); 11] = [
        ("undo the last two", false, &[2, 3]),
        ("oops, undo", false, &[3]),
        ("undo layers 1 and 2", false, &[1, 2]),
        ("undo everything except the pond", false, &[1, 3]),
        ("keep only the pond", false, &[1, 3]),
        ("go back to the original", false, &[1, 2, 3]),
        ("remove the balloon", false, &[1]),
        ("Actually I don't like the kite, take it back", false, &[3]),
        ("bring the hat back", true, &[4]),
        ("undo the red hat", false, &[]),
        ("remove the car", false, &[]),
    ];
    for (request, is_redo, named) in cases {
        let step = Step::read(request).expect(request);
        assert_eq!(step.among(&standing, &[(4, "Add a hat")]), (is_redo, named.to_vec()), "{request}");
    }
    assert!(Step::read("undo the kite and add a tree").unwrap().has_more);
    assert_eq!(Step::read("don't undo anything, just add a tree"), None);
}

#[test]
fn an_undo_is_of_the_painting_if_its_edit_was() {
    let asked = |last| is_of_the_painting(&["Sales by region", "make the painting night", "as a pie", last]);
    assert!(asked("undo the night") && asked("redo the painting"));
    assert!(!asked("undo") && !asked("only 2025"));
}

#[test]
fn pictures_are_dropped_swapped_and_added() {
    assert_eq!(FollowUp::read("Remove panel 2"), FollowUp::Pick { numbers: vec![2], stay: false });
    assert_eq!(FollowUp::read("删掉第四格"), FollowUp::Pick { numbers: vec![4], stay: false });
    assert_eq!(FollowUp::read("Swap panels 2 and 3"), FollowUp::Swap(2, 3));
    assert_eq!(FollowUp::read("give me two more"), FollowUp::More(2));
    assert_eq!(FollowUp::read("Remove the hat in panel 2"), FollowUp::Edit);
}

#[test]
fn any_follow_up_can_be_taken_back_and_brought_back() {
    let asked = ["Sales by region", "call it \"Takings\"", "remove North", "make it dark"];
    let after = |more: &[&'static str]| standing(&[&asked[..], more].concat());
    assert_eq!(after(&["undo"]), asked[..3]);
    assert_eq!(after(&["undo the title"]), [asked[0], asked[2], asked[3]]);
    assert_eq!(after(&["undo the removal", "undo the theme"]), asked[..2]);
    assert_eq!(after(&["undo the title", "undo", "redo the title"]), asked[..3]);
    assert_eq!(after(&["undo", "undo", "undo", "undo", "redo"]), asked[..2]);
}

#[test]
fn each_panel_has_its_own_dialogue() {
    let said = |request| {
        let scene = Scene::read(request, |_| false);
        scene.panels.iter().map(|own| scene::wording(own).join("+")).collect::<Vec<_>>().join("|")
    };
    assert_eq!(said("A comic of Mara. In panel 1 she says \"Hi\", in panel 2 she says \"Bye\"."), "Hi|Bye");
    assert_eq!(
        said("A comic. In the first panel Mara says \"Hi\" and in the second panel Tom says \"Go\""),
        "Hi|Go"
    );
    assert_eq!(
        said("A four-panel comic about a cat. In panel 2 it sleeps. In the last panel the cat says \"No\""),
        "|||No"
    );
    assert_eq!(said("A comic. She says \"Hi\" in panel 1 and \"Bye\" in panel 2."), "Hi|Bye");
    assert_eq!(said("两格漫画。第一格里小明说“你好”，第二格里小红说“再见”。"), "你好|再见");
    assert_eq!(said("Six panels with Mara. In panel 4 she loses the coat."), "");
}

#[test]
fn speech_is_told_from_a_sign() {
    let who = |text| {
        scene::lines(text)
            .iter()
            .map(|line| line.speaker.filter(|_| line.is_spoken).unwrap_or("-"))
            .collect::<Vec<_>>()
            .join(",")
    };
    assert_eq!(who("Mara says \"Hi\" and the dog replies \"Woof\", then \"Grr\""), "Mara,the dog,the dog");
    assert_eq!(who("A sign that says \"Open\""), "-");
    assert_eq!(who("\"Run!\" shouts Tom."), "Tom");
    assert_eq!(who("A poster titled \"Fair\""), "-");
}

#[test]
fn another_try_is_told_from_an_edit() {
    assert_eq!(FollowUp::read("Redo the third panel"), FollowUp::Redo(""));
    assert_eq!(FollowUp::read("Redo: bigger"), FollowUp::Redo("bigger"));
    assert_eq!(FollowUp::read("Redo panel 2 at night"), FollowUp::Redo("at night"));
    assert_eq!(FollowUp::read("重画第三格"), FollowUp::Redo(""));
    assert_eq!(FollowUp::read("Repaint the sky pink"), FollowUp::Edit);
    assert_eq!(scene::numbered("Redo the first and third panels"), [1, 3]);
    assert_eq!(scene::numbered("Redo the last picture"), [scene::LAST]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quoted_words_come_through_whatever_they_say(old in "[a-z$0-9周六][a-z ,.0-9改成]{0,12}( to | and )?[a-z]", new in "[A-Z][a-z ,;.]{0,12}( with )?[a-z]") {
        prop_assert_eq!(read(&format!("Change \"{old}\" to \"{new}\"")), format!("{old}>{new}"));
    }

    #[test]
    fn no_request_breaks_the_readers(words in prop::collection::vec(prop::sample::select(vec![
        "change", "to", "\"", "the", "panel", "2", "in", ",", ".", ":", "and", "says", "undo", "redo", "last", "把", "改成", "第", "二", "格", "“", "”", "$4", "first", "\n",
    ]), 0..16)) {
        for request in [words.join(" "), words.concat()] {
            let scene = Scene::read(&request, |_| false);
            prop_assert!(scene.panels.iter().all(|own| request.contains(own)));
            prop_assert!(scene::lines(&request).iter().all(|line| request.contains(line.text)));
            let _ = (Rewordings::read(&request), FollowUp::read(&request), scene::numbered(&request));
            prop_assert_eq!(standing(&["first", &request])[0], "first");
        }
    }
}
