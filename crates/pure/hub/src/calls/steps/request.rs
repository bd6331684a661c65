//! From a call's arguments to the work that it asks for.

use std::{collections::BTreeMap, mem};

use tabmux_control::{
    Reading, Run, Task, plan,
    recipe::{Bound, Place, refs_of},
    target::Target,
};
use tabmux_protocol::{
    CallId, Json, TabHandle, TabId,
    call::{Failure, FailureKind},
    control::Upload,
};
use tabmux_toolset::{
    answers::STOPPED,
    control::{NO_SUCH_TAB, PAGE_ACT, PAGE_READ, SAVE_TOOL},
    request::{Arguments, invalid},
};

use super::{Job, RecipeJob, Wait, Work};
use crate::{Hub, calls::Stage};

pub fn no_such_tab() -> Failure {
    Failure::new(FailureKind::NotAllowed, NO_SUCH_TAB)
}

impl Hub {
    pub(in crate::calls) fn start_work(
        &mut self,
        id: CallId,
        tool: &'static str,
        arguments: &Json,
    ) -> Result<(), Failure> {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        call.entry.own_name = tool.into();
        let mut given = Arguments::of(arguments)?;
        let handle = match (given.optional::<TabHandle>("tab")?, call.named_tab.clone()) {
            (Some(asked), Some(named)) if asked != named => {
                return Err(invalid(
                    "tab",
                    &format!("this call is confined to the tab \"{named}\""),
                ));
            }
            (asked, named) => asked
                .or(named)
                .ok_or_else(|| invalid("tab", "it is required, and list_tabs gives it"))?,
        };
        let (task, job) = if tool == SAVE_TOOL {
            let recipe = given.save_tool()?;
            (Task::Identify(refs_of(&recipe)), Job::Save(Box::new(recipe)))
        } else {
            (task(tool, &mut given, mem::take(&mut call.files), call.room)?, Job::Control(tool))
        };
        call.notices.extend(given.notice(tool));
        if self.access.grants.is_stopped {
            return Err(Failure::new(
                FailureKind::NotAllowed,
                format!("{STOPPED} Nothing was done."),
            ));
        }
        let tab = self.tab_of_handle(&handle).ok_or_else(no_such_tab)?;
        self.begin(id, tab, task, job);
        Ok(())
    }

    pub(in crate::calls) fn follow_recipe(
        &mut self,
        id: CallId,
        tab: TabId,
        job: RecipeJob,
        bound: Bound,
        place: Place,
    ) {
        self.begin(id, tab, Task::Recipe(bound, place), Job::Recipe(Box::new(job)));
    }

    fn begin(&mut self, id: CallId, tab: TabId, task: Task, job: Job) {
        let (no_names, worked) = (BTreeMap::new(), self.control.tabs.get(&tab));
        let work = Work {
            run: Run::new(task, worked.map_or(&no_names, |it| &it.names)),
            tab,
            job,
            url: String::new(),
            wait: Wait::Turn,
            serial: 0,
            documents: BTreeMap::new(),
            answers: BTreeMap::new(),
            asked_on: None,
            reported_steps: 0,
            tools_before: Default::default(),
        };
        self.set_stage(id, Stage::Working(Box::new(work)));
        self.advance_work(id);
    }
}

fn task(
    tool: &str,
    given: &mut Arguments,
    files: Vec<Upload>,
    room: Option<usize>,
) -> Result<Task, Failure> {
    if tool == PAGE_ACT {
        return plan::check(given.steps()?, files)
            .map(Task::Act)
            .map_err(|why| invalid("steps", &why));
    }
    let mut text = |field| {
        Ok::<_, Failure>(given.optional::<String>(field)?.filter(|it| !it.trim().is_empty()))
    };
    let target = text("target")?.as_deref().map(Target::parse).transpose();
    let target = target.map_err(|why| invalid("target", &why))?;
    if tool != PAGE_READ {
        return Ok(Task::Screenshot {
            target,
            is_full_page: given.optional("fullPage")?.unwrap_or(false),
        });
    }
    let find = text("find")?;
    let cursor = given.optional::<Json>("cursor")?;
    let cursor = cursor.as_ref().map(|it| it.text().trim_matches('"')).filter(|it| !it.is_empty());
    let cursor = cursor
        .map_or(Ok(0), str::parse)
        .map_err(|_| invalid("cursor", "it is not from an answer"))?;
    Ok(Task::Read(Reading {
        mode: given.optional("mode")?.unwrap_or_default(),
        find,
        target,
        cursor,
        room,
    }))
}
