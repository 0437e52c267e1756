use anyhow::{Context, Result};
use serde_json::json;
use veduta_lab::bench::public::Benchmark;
use veduta_lab::bench::{self, HARNESS_ARMS, Results};
use veduta_lab::judge::Model;
use veduta_lab::lines::Writer;
use veduta_lab::rollout::Player;
use veduta_lab::task::Task;
use veduta_lab::tasks::{Drawer, Suite};

use super::options::Bench;
use crate::cli::named;
use crate::output::{progress, terminal};
use crate::wrong;

const TASKS: usize = 300;

pub async fn bench(mut options: Bench) -> Result<()> {
    // With no source named, the one that costs nothing.
    options.ground.sim |= options.file.is_none()
        && options.ground.starts.is_empty()
        && options.play.setup.libraries.is_empty()
        && options.play.collection.is_none();
    let (setup, rollout) = options.play.rollout(if options.ground.sim { "expert" } else { "builtin" })?;
    let arms: Vec<String> =
        if options.arms.is_empty() { HARNESS_ARMS.map(str::to_owned).into() } else { options.arms.clone() };
    arms.iter().try_for_each(|name| bench::arm(name, rollout.clone()).map(drop)).map_err(wrong)?;
    let judge_spec = Some(&rollout.judged_by).filter(|spec| *spec != "exact");
    if !options.ground.sim && (setup.painter.is_none() || judge_spec.is_none()) {
        return Err(wrong("outside the simulator a benchmark needs --painter and --judge"));
    }
    if matches!(rollout.player, Player::Builtin)
        && arms.iter().any(|arm| matches!(arm.as_str(), "rewrite" | "search" | "verify"))
    {
        return Err(wrong(
            "the arms rewrite, search and verify need a model as --policy; builtin plays painter, carrier and reflect",
        ));
    }
    let mut tasks: Vec<Task> = Vec::new();
    let public = match &options.file {
        Some(file) => {
            let benchmark: Benchmark =
                named(&options.suite).map_err(|why| wrong(format!("--suite: {why}")))?;
            let samples = benchmark
                .read(file, options.count.unwrap_or(usize::MAX))
                .map_err(|why| wrong(format!("{why:#}")))?;
            tasks.extend(samples.iter().map(|sample| sample.task.clone()));
            Some((
                benchmark,
                samples,
                Model::new(
                    setup.chat("judge", judge_spec)?.context("there is no judge")?,
                    super::warn_of_judge,
                ),
            ))
        }
        None => {
            let suite: Suite = named(&options.suite)
                .map_err(|why| wrong(format!("--suite: {why}; a public benchmark needs --file")))?;
            let ground = options.ground.open(&setup, options.play.collection.as_deref(), suite).await?;
            let mut drawer = Drawer::new(ground, suite, None, options.play.seed);
            while tasks.len() < options.count.unwrap_or(TASKS) {
                tasks.push(drawer.next().await?);
            }
            None
        }
    };
    let folder = &options.folder;
    if folder.join("tasks.jsonl").exists() {
        return Err(wrong(format!(
            "{} holds an earlier benchmark; give -o another folder",
            folder.display()
        )));
    }
    Writer::create(&folder.join("tasks.jsonl"))?.write(&tasks)?;
    let (bar, mut results) = (progress::bar("Episodes"), Vec::new());
    bar.set_length((tasks.len() * arms.len()) as u64);
    for name in &arms {
        let mut file = Writer::create(&folder.join(format!("{name}.jsonl")))?;
        let keep = |row: &_| file.write([row]).inspect(|()| bar.inc(1));
        results.push(match &public {
            Some((benchmark, samples, judge)) => {
                benchmark.run_arm(name, rollout.clone(), judge, samples, keep).await?
            }
            None => bench::run_arm(name, rollout.clone(), &tasks, keep).await?,
        });
    }
    bar.finish_and_clear();
    let painter =
        if options.ground.sim { options.play.setup.painter.as_deref() } else { setup.painter.as_deref() }
            .unwrap_or("the simulator's");
    let made_with = format!(
        "Policy: {}. Painter: {painter}. Judge: {}. Seed: {}",
        rollout.player.name(),
        rollout.judged_by,
        options.play.seed
    );
    let results = Results::new(&options.suite, made_with, &tasks, results);
    std::fs::write(folder.join("results.json"), format!("{:#}\n", json!(results)))?;
    std::fs::write(folder.join("report.html"), bench::render(&results))?;
    let points = |estimate: Option<bench::Estimate>| {
        estimate.map_or("-".into(), |estimate| {
            format!("{:.1} ± {:.1}", estimate.mean * 100.0, estimate.margin * 100.0)
        })
    };
    if results.simulated {
        terminal::print("Simulated: these figures test mechanisms, not picture quality.")?;
    }
    for arm in &results.arms {
        terminal::print(format!(
            "{:<9} {:>12}   gain {:>12}   {:.2} paintings a task",
            arm.name,
            points(arm.score),
            points(arm.gain),
            arm.paintings_a_task
        ))?;
    }
    for (words, gain) in [
        ("adaptive, beside fixed budgets that paint as often", results.adaptive_at_equal_paintings),
        ("reflect, beside the best of as many fresh paintings", results.reflect_at_equal_paintings),
    ] {
        if gain.is_some() {
            terminal::print(format!("{words}: {}", points(gain)))?;
        }
    }
    Ok(terminal::print(folder.join("report.html").display())?)
}
