//! `tabmux test`

use std::{fs, path::PathBuf, process::ExitCode, time::Instant};

use anyhow::{Context, Result, ensure};
use tabmux_protocol::Origin;

use super::exit_code;
use crate::{
    cases::{self, Caller, Case, Outcome, Status, Step, junit, verdict::Verdict},
    input::Unusable,
    output,
    runner::{FIRST_TOOL_WAIT, Setup, Stage},
};

/// Test a page's tools with replay files and evals.json files, in a browser of its own
#[derive(clap::Args)]
#[command(
    mut_arg("addresses", |url| url.required(true)),
    after_help = "\
Each case gets a fresh page, and no model is used. Exits with 0, with 1 if a case failed or nothing
was checked, and with 2 if a file is unusable.

Examples:
  tabmux test --url localhost:5173 evals.json
  tabmux test --url localhost:5173 tests/*.json --junit report.xml"
)]
pub struct Test {
    #[command(flatten)]
    setup: Setup,
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// In replay files, ignore a field that varies. May be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Print a JSON array with one entry a case
    #[arg(long)]
    json: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub async fn run(self) -> Result<ExitCode> {
        let of_files = self.files.iter().map(|file| cases::read(file));
        let cases: Vec<_> = of_files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        // So that an earlier run's report is not taken for this one's.
        self.write_junit(&[])?;
        let run_all = async |stage: &Stage| {
            let mut outcomes = Vec::new();
            for (number, case) in (1..).zip(&cases) {
                outcomes.push(self.run_case(stage, case).await);
                self.show(&outcomes[number - 1], &format!("{number}/{}", cases.len()))?;
            }
            Ok(outcomes)
        };
        self.setup.with_browser(run_all, async |outcomes, _| self.conclude(&outcomes)).await
    }

    async fn run_case(&self, stage: &Stage<'_>, case: &Case) -> Outcome {
        let (started, mut calls) = (Instant::now(), Vec::new());
        let (status, problem) = if case.steps.is_empty() {
            (
                Status::Skipped,
                Some("It requires no call, so only a model can be tested by it.".into()),
            )
        } else {
            match self.make_calls(stage, &case.steps, &mut calls).await {
                Ok(()) if calls.iter().all(|call| call.passed) => (Status::Passed, None),
                Ok(()) => (Status::Failed, None),
                Err(error) => (Status::Failed, Some(format!("{error:#}"))),
            }
        };
        let (file, name) = (case.file.display().to_string(), case.name.clone());
        Outcome {
            file,
            name,
            status,
            seconds: started.elapsed().as_millis() as f64 / 1e3,
            problem,
            calls,
        }
    }

    async fn make_calls(
        &self,
        stage: &Stage<'_>,
        steps: &[Step],
        calls: &mut Vec<Verdict>,
    ) -> Result<()> {
        let Stage { gateway, pages, .. } = stage;
        pages.reset().await?;
        pages.open().await?;
        let caller = Caller {
            gateway,
            patience: FIRST_TOOL_WAIT,
            tab: None,
            ignore: &self.ignore,
            has_user: false,
        };
        for step in steps {
            let verdict = caller.judge(step, &sites_for(step, &steps[0], pages.sites())).await;
            let troubles = if verdict.is_missing { pages.troubles().await } else { Vec::new() };
            // The calls that follow count on this one's work.
            let is_last = verdict.problem.is_some();
            calls.push(verdict);
            ensure!(troubles.is_empty(), troubles.join("\n"));
            if is_last {
                break;
            }
        }
        Ok(())
    }

    fn show(&self, outcome: &Outcome, progress: &str) -> Result<()> {
        let Outcome { file, name, seconds, .. } = outcome;
        let mark = match outcome.status {
            Status::Passed => "ok  ",
            Status::Failed => "FAIL",
            Status::Skipped => "skip",
        };
        let heading = format!("{mark} {progress} {file}: {name} ({seconds:.1} s)");
        let text =
            [heading].into_iter().chain(outcome.details()).collect::<Vec<_>>().join("\n       ");
        if self.json {
            output::warn(&text);
            return Ok(());
        }
        Ok(output::line(&output::printable(&text))?)
    }

    fn conclude(&self, outcomes: &[Outcome]) -> Result<ExitCode> {
        let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped]
            .map(|status| outcomes.iter().filter(|it| it.status == status).count());
        self.write_junit(outcomes)?;
        if self.json {
            output::json(&outcomes)?;
        } else {
            let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
            output::line(&format!("{passed} passed, {failed} failed{skipped}"))?;
        }
        ensure!(passed + failed > 0, "nothing was checked: no case requires a call");
        Ok(exit_code(failed == 0))
    }

    fn write_junit(&self, outcomes: &[Outcome]) -> Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        let write = || {
            // `--junit *.json` must not cost a test.
            let old = path.is_file().then(|| fs::read(path)).transpose()?.unwrap_or_default();
            ensure!(
                !old.starts_with(b"[")
                    && !old.starts_with(b"{")
                    && path.extension() != Some("json".as_ref()),
                "--junit would write over what is no report"
            );
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            Ok(junit::write(path, outcomes)?)
        };
        write().context(Unusable(path.clone()))
    }
}

/// Where a step's tool may be. A replay file was saved on some other copy of the site under test.
fn sites_for(step: &Step, first: &Step, opened: Vec<Origin>) -> Vec<Origin> {
    let (Step::Replay(step), Step::Replay(first)) = (step, first) else { return opened };
    let own = Origin::from_key(&step.site);
    let has_moved = step.site == first.site && own.is_web() && !opened.contains(&own);
    [own].into_iter().chain(opened.into_iter().take(has_moved.into())).collect()
}
