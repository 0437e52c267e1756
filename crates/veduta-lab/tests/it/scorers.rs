use veduta_lab::bench::public::{Benchmark, Judged};

fn score(benchmark: Benchmark, samples: &[(&str, &[f64])]) -> f64 {
    let judged: Vec<Judged> =
        samples.iter().map(|(group, scores)| ((*group).into(), scores.to_vec())).collect();
    (benchmark.score(&judged).expect("there are samples") * 100.0).round() / 100.0
}

#[test]
fn knowgen_gives_its_published_figure() {
    // The two groups' published means, as faithfulness, visual, aesthetics and text.
    let samples: [(&str, &[f64]); 2] =
        [("Physics", &[0.4745, 0.0680, 0.5680, 0.0034]), ("Anime", &[0.6890, 0.0759, 0.6190, 0.0140])];
    assert_eq!(score(Benchmark::KnowGen, &samples), 14.98);
}

#[test]
fn knowgen_leaves_samples_without_text_out_of_the_text_mean() {
    assert_eq!(
        score(Benchmark::KnowGen, &[("film", &[1.0, 1.0, 1.0, 0.5]), ("game", &[1.0, 1.0, 1.0])]),
        80.0
    );
}

#[test]
fn mind_bench_passes_a_sample_only_whole() {
    let samples: [(&str, &[f64]); 4] =
        [("a", &[1.0, 1.0]), ("a", &[1.0, 0.0]), ("a", &[0.0]), ("b", &[1.0, 1.0, 0.0])];
    assert_eq!(score(Benchmark::Mind, &samples), 0.25);
}

#[test]
fn gedit_bench_takes_minima_then_a_root_then_means_of_categories() {
    // √(9·4) = 6 and √(2·8) = 4 make 5; with the other category's 10, that is 7.5.
    let samples: [(&str, &[f64]); 3] =
        [("colour", &[0.9, 1.0, 0.7, 0.4]), ("colour", &[0.6, 0.2, 0.8, 0.9]), ("text", &[1.0; 4])];
    assert_eq!(score(Benchmark::GEdit, &samples), 7.5);
}

#[test]
fn geneval_weighs_tags_equally() {
    let samples: [(&str, &[f64]); 3] =
        [("counting", &[1.0, 0.0]), ("counting", &[1.0, 1.0]), ("colors", &[1.0])];
    assert_eq!(score(Benchmark::GenEval, &samples), 0.75);
}
