// Generated from crates/pure/protocol: `UPDATE_WIRE=1 cargo test -p tabmux-content`.

export type Envelope = { 
/**
 * The site that the gate permitted. A document of another does nothing.
 */
site: string, 
/**
 * The lowest ref that the tab has never used.
 */
nextRef: number, 
/**
 * A page that was busy until after this does nothing.
 */
deadline: number, command: Command, };

export type Command = { "introduce": DocumentId } | { "collect": { within: number | null, limit: number, hasSelectors: boolean, } } | { "find": Query } | { "identify": { element: number, isRead: boolean, } } | { "extract": { element: number, each: string | null, fields: Array<Field>, } } | "standing" | { "request": Request } | { "aim": number } | { "aimAtFrame": { frame: DocumentId, point: Point, } } | { "guard": number } | "unguard" | "receipt" | { "expect": Arrival | null } | { "focus": number | null } | { "enter": { field: number, value: string, } } | { "compose": string } | { "verify": { field: number, value: string, } } | { "choose": { list: number, label: string, } } | { "scroll": { area: number | null, to: ScrollTo | null, } } | { "offer": { element: number, files: Array<Upload>, } } | { "drop": number } | { "input": Array<Input> } | "back" | { "pulse": Watch } | { "veil": Array<DocumentId> } | "unveil";

export type Node = { depth: number, 
/**
 * An ARIA role, `clickable`, `scrollable`, `frame`, `pre` or `text`.
 */
role: string, name: string, ref?: number, value?: string, 
/**
 * Such as `checked`, in the script's own words.
 */
states: Array<string>, 
/**
 * What the page wrote besides: a placeholder, a list's options.
 */
facts: Array<[string, string]>, level?: number, url?: string, 
/**
 * Of a frame that has introduced itself.
 */
document?: DocumentId, 
/**
 * It begins a line of the page.
 */
breaks?: boolean, };

export type Tree = { 
/**
 * In document order.
 */
nodes: Array<Node>, isWhole: boolean, nextRef: number, };

export type Query = { "ref": number } | { "named": { role: string | null, name: string, } } | { "css": { selector: string, probes: boolean, } } | { "containing": string } | { "within": { query: Query, text: string, } };

export type Found = { 
/**
 * The first few.
 */
candidates: Array<Candidate>, count: number, nextRef: number, };

export type Candidate = { node: Node, fit: Fit, 
/**
 * The text of its row.
 */
row: string, };

export type Fit = "exact" | "ignoringCase" | "hidden" | "near";

export type Point = { x: number, y: number, };

export type Aim = { 
/**
 * In the frame's viewport.
 */
point: Point, corner: Point, width: number, height: number, obstacle: Obstacle | null, isChecked: boolean | null, isSecret: boolean, };

export type Obstacle = "hidden" | "disabled" | "moving" | { "covered": { role: string, name: string, } };

export type Focus = { "here": { isSecret: boolean, takesText: boolean, } } | { "inFrame": DocumentId | null };

export type Entry = "set" | "field" | "editor" | "slider";

export type Held = { isRight: boolean, 
/**
 * `None` for a secret.
 */
value: string | null, };

export type Choice = "chosen" | "custom" | { "among": Array<string> };

export type ScrollTo = "down" | "up" | "left" | "right" | { "percent": number };

export type Scrolled = { hasMoved: boolean, percent: number, };

export type Upload = { name: string, mediaType: string, base64: string, };

export type Input = { "move": Point } | { "down": { point: Point, isRight: boolean, count: number, } } | { "up": { point: Point, isRight: boolean, count: number, } } | { "key": Key } | { "text": string };

export type Arrival = "down" | "up" | "key" | "text";

export type Key = { key: string, code: string, keyCode: number, 
/**
 * What it types.
 */
text: string, alt: boolean, control: boolean, meta: boolean, shift: boolean, };

export type Watch = { 
/**
 * There is no debugger to report the console, requests and dialogs.
 */
standsIn: boolean, 
/**
 * A step begins, so the timers set from now on may be its own.
 */
isNewStep: boolean, 
/**
 * With no debugger, the text with which the next dialog is accepted.
 */
accepts: string | null, };

export type Pulse = { 
/**
 * Rises with each change of the document.
 */
changes: number, isLoaded: boolean, 
/**
 * A navigation, an animation or a short timer of this step is under way.
 */
isBusy: boolean, happenings: Array<Happening>, };

export type Happening = { "console": { level: string, text: string, } } | { "uncaught": string } | { "request": { key: string, method: string, url: string, kind: string, } } | { "response": { key: string, status: string, } } | { "requestEnded": { key: string, } } | { "dialog": { kind: string, message: string, answer: boolean | null, } } | "dialogClosed" | "popupBlocked" | "fileChooser" | { "saving": { url: string, name: string | null, } };

export type Viewport = { scroll: Point, width: number, height: number, pageHeight: number, pixelRatio: number, };

export type Refusal = "stale" | { "unfit": string } | "otherSite";

export type DocumentId = string;

export type Field = { name: string, 
/**
 * Empty for the item itself.
 */
selector: string, attribute: string | null, };

export type Content = { "text": string } | { "items": Array<string> } | { "table": { head: Array<string>, rows: Array<Array<string | null>>, } } | { "record": Array<string | null> };

export type Standing = { status: number, asksPassword: boolean, 
/**
 * Its title or first heading speaks of signing in.
 */
namesSignIn: boolean, };

export type Request = { method: string, url: string, headers: Array<[string, Array<Part>]>, body: Body | null, wantsBody: boolean, mostBytes: number, };

export type Part = { "text": string } | { "token": { source: TokenSource, name: string, } };

export type TokenSource = "cookie" | "meta" | "field";

export type Body = { "json": Array<Part> } | { "form": { fields: Array<[string, Array<Part>]>, isMultipart: boolean, } };

export type Response = { "answered": { isHtml: boolean, body: string | null, standing: Standing, redirectedTo: string | null, } } | { "lacks": Part } | "unanswered";

export type Gesture = { "click": Query } | { "doubleClick": Query } | { "type": { field: Query, label: string, value: string | null, } } | { "choose": { list: Query, label: string, option: string | null, } } | { "toggle": { target: Query, label: string, isOn: boolean, } } | { "press": { key: string, target: Query | null, } } | { "attach": Query } | { "answer": { isAccepted: boolean, hasText: boolean, } } | { "mark": { target: Query, each: string | null, } } | "unmark";

export type LessonState = "watching" | "marking" | "over";
