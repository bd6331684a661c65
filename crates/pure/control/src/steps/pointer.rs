//! Steps of the mouse.

use tabmux_protocol::{
    call::FailureKind,
    control::{Aim, Command, Fit, Input, Point, ScrollTo, Scrolled, Upload, Watch},
    step::Verb,
};

use super::Remark;
use crate::{
    Page, Primitive,
    locate::{Element, Spot},
    plan::Deed,
    tab::{GLANCE_MS, Outcome, Tab, fail, not_yet},
    target::Target,
    words::quoted,
};

/// How long a page may take to show what a click has done.
const REACTION_MS: f64 = 1_000.0;
const DRAG_MOVES: u32 = 6;
/// Some lists look at where the pointer is only a few times a second.
const DRAG_REST_MS: f64 = 100.0;
/// Further than pages let a held pointer stray before they call it a drag.
const DRAG_START: f64 = 12.0;

impl Tab {
    async fn at(
        &self,
        page: &Page,
        element: &Element,
        spot: &Spot,
        input: impl Fn(Point) -> Vec<Input>,
    ) -> Outcome<bool> {
        self.send(page, &element.document, input(spot.aim.point), input(spot.in_tab)).await
    }

    /// Moves the pointer onto it. That takes a frame, after which it must be where it was.
    async fn hover(&self, page: &Page, element: &Element) -> Outcome<Spot> {
        let was_acting = self.progress().is_acting;
        let before = self.reach(page, element).await?;
        self.at(page, element, &before, |point| vec![Input::Move(point)]).await?;
        self.progress().is_acting = was_acting;
        if !self.is_trusted.get() {
            self.pause(GLANCE_MS).await;
        }
        let spot = self.reach(page, element).await?;
        let has_moved =
            (spot.in_tab.x - before.in_tab.x).hypot(spot.in_tab.y - before.in_tab.y) > 1.0;
        if has_moved {
            Err(not_yet(FailureKind::TimedOut, "It does not stand still."))
        } else {
            Ok(spot)
        }
    }

    /// Input that starts with a press, which the page gets only if that lands on the element.
    async fn guarded(
        &self,
        page: &Page,
        element: &Element,
        spot: &Spot,
        input: impl Fn(Point) -> Vec<Input>,
    ) -> Outcome<()> {
        let was_acting = self.progress().is_acting;
        self.tell::<()>(&element.document, Command::Guard(element.reference)).await?;
        if !self.at(page, element, spot, input).await? {
            return Ok(());
        }
        match self.tell(&element.document, Command::Unguard).await {
            Ok(Some(false)) => {
                self.progress().is_acting = was_acting;
                Err(not_yet(
                    FailureKind::TimedOut,
                    "Something else keeps coming under the pointer.",
                ))
            }
            Ok(None) => Err(fail(FailureKind::Unavailable, "The pointer did not reach it.")),
            Ok(Some(true)) | Err(_) => Ok(()),
        }
    }

    pub(crate) async fn point(&self, page: &Page, element: &Element, verb: Verb) -> Outcome<()> {
        let spot = self.hover(page, element).await?;
        let is_right = verb == Verb::RightClick;
        let clicks = match verb {
            Verb::Hover => return Ok(()),
            Verb::DoubleClick => 2,
            _ => 1,
        };
        let click = |point, count| {
            [Input::Down { point, is_right, count }, Input::Up { point, is_right, count }]
        };
        self.guarded(page, element, &spot, |point| {
            (1..=clicks).flat_map(|count| click(point, count)).collect()
        })
        .await
    }

    pub(super) async fn check(
        &self,
        page: &Page,
        element: &Element,
        wanted: bool,
    ) -> Outcome<Remark> {
        let state = if wanted { "checked" } else { "unchecked" };
        match self.spot(page, element).await?.aim.is_checked {
            None => {
                return Err(fail(
                    FailureKind::InvalidArguments,
                    "It is no checkbox, radio button or switch. Use click.",
                ));
            }
            Some(now) if now == wanted => {
                return Ok(Some(format!("{} was {state} already.", element.label())));
            }
            Some(_) => self.point(page, element, Verb::Click).await?,
        }
        let limit = self.now() + REACTION_MS;
        // If it is gone, the page has taken the click and moved on.
        while let Ok(Aim { is_checked, .. }) =
            self.tell(&element.document, Command::Aim(element.reference)).await
            && is_checked == Some(!wanted)
        {
            if self.now() >= limit {
                return Err(fail(
                    FailureKind::Threw,
                    format!("It was clicked, but is not {state}."),
                ));
            }
            self.pause(GLANCE_MS).await;
        }
        Ok(None)
    }

    pub(super) async fn drag(
        &self,
        page: &Page,
        deed: &Deed,
        element: &Element,
        to: &Target,
    ) -> Outcome<Remark> {
        let goal = self.locate(page, to, Fit::IgnoringCase).await?;
        self.trace(page, deed.verb, Some((to, &goal)), true).await;
        self.word(deed, Some(element), Some(&goal), false);
        self.reach(page, &goal).await?;
        let start = self.hover(page, element).await?;
        if start.aim.is_secret {
            return Err(fail(
                FailureKind::NotAllowed,
                "Nothing can be dragged out of a secret field.",
            ));
        }
        if goal.document != element.document && !self.is_trusted.get() {
            return Err(fail(
                FailureKind::InvalidArguments,
                "In this browser, a drag cannot leave its frame.",
            ));
        }
        let press = |point| vec![Input::Down { point, is_right: false, count: 1 }];
        self.guarded(page, element, &start, press).await?;
        let mut held = start.clone();
        let carried = self.carry(page, element, &goal, &mut held).await;
        // Let go in any case: at the start, if the goal was lost.
        let end = if carried.is_ok() { &held } else { &start };
        self.at(page, element, end, |point| vec![Input::Up { point, is_right: false, count: 1 }])
            .await?;
        carried.map(|()| None)
    }

    async fn carry(
        &self,
        page: &Page,
        element: &Element,
        goal: &Element,
        held: &mut Spot,
    ) -> Outcome<()> {
        let glide = async |held: &mut Spot, x: f64, y: f64| {
            for point in [&mut held.aim.point, &mut held.in_tab] {
                (point.x, point.y) = (point.x + x, point.y + y);
            }
            self.at(page, element, held, |point| vec![Input::Move(point)]).await?;
            self.pause(GLANCE_MS).await;
            // A hidden page with no debugger gets on only with each pulse.
            _ = self.pulse(page, Watch::default()).await;
            Outcome::Ok(())
        };
        glide(held, DRAG_START / 2.0, 0.0).await?;
        glide(held, DRAG_START / 2.0, 0.0).await?;
        // Only now, since it may have to be scrolled to. Lists then make room, so it is not asked again.
        let (from, end) = (held.in_tab, self.spot(page, goal).await?);
        // A list puts a row after another only once the pointer is past that one's middle.
        let beyond =
            |from: f64, to: f64, size: f64| match (to - from).abs() > size / 2.0 + DRAG_START {
                true => to - from + (to - from).signum() * (size / 4.0).min(DRAG_START),
                false => to - from,
            };
        let (x, y) = (
            beyond(from.x, end.in_tab.x, end.aim.width),
            beyond(from.y, end.in_tab.y, end.aim.height),
        );
        for _ in 0..DRAG_MOVES {
            glide(held, x / f64::from(DRAG_MOVES), y / f64::from(DRAG_MOVES)).await?;
        }
        self.settle(DRAG_REST_MS).await;
        glide(held, 0.0, 0.0).await
    }

    pub(super) async fn scroll(
        &self,
        page: &Page,
        area: Option<&Element>,
        to: Option<ScrollTo>,
    ) -> Outcome<Remark> {
        let document = area.map_or(page.top(), |it| &it.document);
        let scroll = Command::Scroll { area: area.map(|it| it.reference), to };
        let scrolled = self.commit(document, Primitive::Page(scroll)).await?;
        Ok(scrolled.map(|Scrolled { has_moved, percent }| match has_moved {
            true => format!("Scrolled to {percent}%."),
            false => format!("Nothing moved: it is at {percent}%."),
        }))
    }

    pub(super) async fn upload(
        &self,
        page: &Page,
        element: &Element,
        files: &[Upload],
    ) -> Outcome<Remark> {
        let Element { document, reference, .. } = element;
        let offer = Command::Offer { element: *reference, files: files.to_vec() };
        if self.commit(document, Primitive::Page(offer)).await? == Some(false) {
            self.progress().is_acting = false;
            self.point(page, element, Verb::Click).await?;
            self.settle(0.0).await;
            if self.commit(document, Primitive::Page(Command::Drop(*reference))).await?
                == Some(false)
            {
                let message =
                    "It was clicked, but asks for no file, and takes none that is dropped on it.";
                return Err(fail(FailureKind::InvalidArguments, message));
            }
        }
        let names: Vec<_> = files.iter().map(|file| quoted(&file.name)).collect();
        Ok(Some(format!("Attached {}.", names.join(", "))))
    }
}
