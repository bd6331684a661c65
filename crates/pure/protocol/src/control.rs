//! Between the service worker and the page script of page control. The script answers each command
//! but a receipt and a request at once: a hidden tab's timers are slow, so all waiting is the worker's.

use serde::{Deserialize, Serialize};

use crate::{DocumentId, Origin};

/// The scripts that are injected at first use, in the isolated world and in the page's own.
pub const SCRIPT: &str = "control.js";
pub const HOOKS_SCRIPT: &str = "control-hooks.js";

macro_rules! shared_with_the_page {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

shared_with_the_page! {
    pub struct Envelope {
        /// The site that the gate permitted. A document of another does nothing.
        #[cfg_attr(feature = "typescript", ts(type = "string"))]
        pub site: Origin,
        /// The lowest ref that the tab has never used.
        pub next_ref: u32,
        /// A page that was busy until after this does nothing.
        pub deadline: f64,
        pub command: Command,
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Command {
        /// Tell the parent frame which document this is.
        Introduce(DocumentId),
        /// Answers a [`Tree`].
        Collect { within: Option<u32>, limit: u32, has_selectors: bool },
        /// Answers a [`Found`].
        Find(Query),
        /// Answers a [`Query`] that will find it on later visits, or `null`. What `is_read` cannot be
        /// known by its text.
        Identify { element: u32, is_read: bool },
        /// Answers a [`Content`].
        Extract { element: u32, each: Option<String>, fields: Vec<Field> },
        /// Answers a [`Standing`].
        Standing,
        /// Answers a [`Response`].
        Request(Request),
        /// Scrolls to it if need be. Answers an [`Aim`].
        Aim(u32),
        /// The same for a point in a child frame.
        AimAtFrame { frame: DocumentId, point: Point },
        /// Lets the next pointer events through only if they reach this element.
        Guard(u32),
        /// Answers whether they did, or `null` if none came.
        Unguard,
        /// Answers `true` as soon as the expected input comes, or `false` once it is no longer expected.
        Receipt,
        /// What the debugger is about to give, or `null` once it has.
        Expect(Option<Arrival>),
        /// Answers a [`Focus`].
        Focus(Option<u32>),
        /// Sets the field, or readies it for typing. Answers an [`Entry`].
        Enter { field: u32, value: String },
        /// Types it as an input method would, if the focus is in an editor that draws its own text.
        /// Answers whether it is.
        Compose(String),
        /// Answers a [`Held`].
        Verify { field: u32, value: String },
        /// Answers a [`Choice`].
        Choose { list: u32, label: String },
        /// Answers a [`Scrolled`].
        Scroll { area: Option<u32>, to: Option<ScrollTo> },
        /// Gives them to the element's own file input, or else to the next that opens. Answers
        /// whether they were taken.
        Offer { element: u32, files: Vec<Upload> },
        /// Drops what is still on offer on the element. Answers whether the page has the files.
        Drop(u32),
        /// As DOM events.
        Input(Vec<Input>),
        Back,
        /// Answers a [`Pulse`].
        Pulse(Watch),
        /// Hides secret fields, and all frames but these. Answers a [`Viewport`].
        Veil(Vec<DocumentId>),
        /// Answers whether all stayed hidden.
        Unveil,
    }

    #[derive(Default)]
    #[serde(default)]
    #[cfg_attr(feature = "typescript", ts(optional_fields))]
    pub struct Node {
        pub depth: u32,
        /// An ARIA role, `clickable`, `scrollable`, `frame`, `pre` or `text`.
        pub role: String,
        pub name: String,
        #[serde(rename = "ref")]
        pub reference: Option<u32>,
        pub value: Option<String>,
        /// Such as `checked`, in the script's own words.
        pub states: Vec<String>,
        /// What the page wrote besides: a placeholder, a list's options.
        pub facts: Vec<(String, String)>,
        pub level: Option<u32>,
        pub url: Option<String>,
        /// Of a frame that has introduced itself.
        pub document: Option<DocumentId>,
        /// It begins a line of the page.
        pub breaks: Option<bool>,
    }

    pub struct Tree {
        /// In document order.
        pub nodes: Vec<Node>,
        pub is_whole: bool,
        pub next_ref: u32,
    }

    pub enum Query {
        Ref(u32),
        /// With no role, any node.
        Named { role: Option<String>, name: String },
        /// If it `probes` attributes, no secret field matches.
        Css { selector: String, probes: bool },
        /// Anywhere in a text or a name.
        Containing(String),
        /// Those in a row that has this text, or in a section that has it for its heading.
        Within { query: Box<Query>, text: String },
    }

    pub struct Field {
        pub name: String,
        /// Empty for the item itself.
        pub selector: String,
        pub attribute: Option<String>,
    }

    pub enum Content {
        Text(String),
        Items(Vec<String>),
        /// With no `head`, it has none.
        Table { head: Vec<String>, rows: Vec<Vec<Option<String>>> },
        /// The fields of one thing.
        Record(Vec<Option<String>>),
    }

    /// Whether the site has shown the page that was asked for.
    #[derive(Default)]
    pub struct Standing {
        pub status: u32,
        pub asks_password: bool,
        /// Its title or first heading speaks of signing in.
        pub names_sign_in: bool,
    }

    pub struct Request {
        pub method: String,
        pub url: String,
        pub headers: Vec<(String, Vec<Part>)>,
        pub body: Option<Body>,
        pub wants_body: bool,
        pub most_bytes: u32,
    }

    /// A token is looked up in the page, and never leaves it.
    pub enum Part {
        Text(String),
        Token { source: TokenSource, name: String },
    }

    #[derive(Copy)]
    pub enum TokenSource {
        Cookie,
        Meta,
        Field,
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Body {
        /// Each token stands inside a string.
        Json(Vec<Part>),
        Form { fields: Vec<(String, Vec<Part>)>, is_multipart: bool },
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Response {
        /// Of HTML, the `body` is the text alone. It is `None` if it is too long.
        Answered { is_html: bool, body: Option<String>, standing: Standing, redirected_to: Option<String> },
        /// It was not sent, for want of a token.
        Lacks(Part),
        Unanswered,
    }

    pub struct Found {
        /// The first few.
        pub candidates: Vec<Candidate>,
        pub count: u32,
        pub next_ref: u32,
    }

    pub struct Candidate {
        pub node: Node,
        pub fit: Fit,
        /// The text of its row.
        pub row: String,
    }

    /// From the best.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Fit {
        Exact,
        IgnoringCase,
        Hidden,
        /// Only worth suggesting.
        Near,
    }

    #[derive(Copy, Default)]
    pub struct Point {
        pub x: f64,
        pub y: f64,
    }

    pub struct Aim {
        /// In the frame's viewport.
        pub point: Point,
        pub corner: Point,
        pub width: f64,
        pub height: f64,
        pub obstacle: Option<Obstacle>,
        pub is_checked: Option<bool>,
        pub is_secret: bool,
    }

    pub enum Obstacle {
        Hidden,
        Disabled,
        Moving,
        Covered { role: String, name: String },
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Focus {
        Here { is_secret: bool, takes_text: bool },
        InFrame(Option<DocumentId>),
    }

    pub enum Entry {
        Set,
        /// Its content is selected.
        Field,
        Editor,
        /// A page's own, which moves by arrow keys.
        Slider,
    }

    pub struct Held {
        pub is_right: bool,
        /// `None` for a secret.
        pub value: Option<String>,
    }

    pub enum Choice {
        Chosen,
        /// It is no `<select>`.
        Custom,
        Among(Vec<String>),
    }

    pub enum ScrollTo {
        Down,
        Up,
        Left,
        Right,
        Percent(f64),
    }

    pub struct Scrolled {
        pub has_moved: bool,
        pub percent: u32,
    }

    pub struct Upload {
        pub name: String,
        pub media_type: String,
        pub base64: String,
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Input {
        Move(Point),
        Down { point: Point, is_right: bool, count: u32 },
        Up { point: Point, is_right: bool, count: u32 },
        Key(Key),
        Text(String),
    }

    /// An input, as a page sees it come.
    pub enum Arrival {
        Down,
        Up,
        Key,
        Text,
    }

    #[derive(Default)]
    pub struct Key {
        pub key: String,
        pub code: String,
        pub key_code: u32,
        /// What it types.
        pub text: String,
        pub alt: bool,
        pub control: bool,
        pub meta: bool,
        pub shift: bool,
    }

    #[derive(Default)]
    pub struct Watch {
        /// There is no debugger to report the console, requests and dialogs.
        pub stands_in: bool,
        /// A step begins, so the timers set from now on may be its own.
        pub is_new_step: bool,
        /// With no debugger, the text with which the next dialog is accepted.
        pub accepts: Option<String>,
    }

    pub struct Pulse {
        /// Rises with each change of the document.
        pub changes: u32,
        pub is_loaded: bool,
        /// A navigation, an animation or a short timer of this step is under way.
        pub is_busy: bool,
        pub happenings: Vec<Happening>,
    }

    /// What a page has done, by the debugger's account or by the script's.
    pub enum Happening {
        Console { level: String, text: String },
        Uncaught(String),
        Request { key: String, method: String, url: String, kind: String },
        /// The HTTP status, or the browser's error.
        Response { key: String, status: String },
        RequestEnded { key: String },
        /// With no `answer`, it is open.
        Dialog { kind: String, message: String, answer: Option<bool> },
        DialogClosed,
        PopupBlocked,
        FileChooser,
        /// What is at this URL may be about to be downloaded.
        Saving { url: String, name: Option<String> },
    }

    pub struct Viewport {
        pub scroll: Point,
        pub width: f64,
        pub height: f64,
        pub page_height: f64,
        pub pixel_ratio: f64,
    }

    /// Why the script did not do as it was told.
    pub enum Refusal {
        /// The ref no longer stands for what it did.
        Stale,
        /// In a sentence that holds nothing of the page.
        Unfit(String),
        OtherSite,
    }
}

/// Under this key of a result's `_meta`, a list of [`Downloaded`] for the command to place.
pub const DOWNLOADS: &str = "tabmux/downloads";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Downloaded {
    pub name: String,
    /// Where the browser put it.
    pub path: String,
}

impl Arrival {
    /// Of the last input. A move does nothing that could be reported as done.
    pub fn of(inputs: &[Input]) -> Option<Self> {
        match inputs.last()? {
            Input::Move(_) => None,
            Input::Down { .. } => Some(Self::Down),
            Input::Up { .. } => Some(Self::Up),
            Input::Key(_) => Some(Self::Key),
            Input::Text(_) => Some(Self::Text),
        }
    }
}
