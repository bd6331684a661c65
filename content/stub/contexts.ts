// Which `modelContext` a page gets: the browser's, its own polyfill's, or Tabmux's. Whichever it
// uses, its tools are found.
import { Kind } from '../page/hook.ts';
import { refuse, standBefore } from './front.ts';
import { document, fronts, hook, navigator, wish } from './hook.ts';
import { beneath, isInPlace, offer, withdraw } from './offers.ts';

type Context = Partial<EventTarget> & { registerTool?: unknown };

const NAME = 'modelContext';
const documents = Document.prototype;
const submissions = SubmitEvent.prototype;

// As a property, the class keeps its name in a minified build.
const { ModelContext } = {
  ModelContext: class extends EventTarget {
    ontoolchange = null;
  },
};

/** The one that was there before this script ran. */
let existing: Context | undefined;
let own: Context | undefined;
let testing: object | undefined;
let isOnDocument: boolean;
let isOnNavigator: boolean;
let timer: number;

/** A bound function reads alike, but has no name there. */
const isBuiltIn = (method: unknown): boolean => /\w\(\) {\s+\[nat/.test(method as string);

const foreign = (target: object, receiver = target, name = NAME): Context | undefined => {
  const found = beneath(target, name);
  return found?.get?.call(receiver) ?? found?.value;
};

const join = (context: Context | undefined): void => {
  if (!context || fronts.some((front) => front.context == context)) return;
  // A page's own runtime that is already at work has state that we never saw.
  if (isBuiltIn(context.registerTool) || (context == existing && !hook.late)) {
    standBefore(Kind.Adopted, context).addEventListener?.('toolchange', wish);
  } else {
    standBefore(Kind.Followed, context);
    wish();
  }
};

/** Joins each new context. Says whether the page has removed one and put none in its place. */
export const look = (): unknown => {
  const inDocument = foreign(document);
  const ofDocuments = inDocument ?? foreign(documents, document);
  // Where there are both, reading the older name prints a warning.
  const alias = beneath(navigator, NAME)?.get;
  const isAlias = ofDocuments && alias && (ofDocuments != existing || isBuiltIn(alias));
  const inNavigator = isAlias ? ofDocuments : foreign(navigator);
  join(ofDocuments);
  join(inNavigator);

  const lostDocuments = isOnDocument && !(isInPlace(document, NAME) && isInPlace(documents, NAME));
  const isHidden =
    (!inDocument && (lostDocuments || (existing && !inNavigator))) ||
    (!inNavigator && isOnNavigator && !isInPlace(navigator, NAME));
  if (isHidden) {
    withdraw(document);
    // Nothing says when the page's polyfill comes.
    if (!ofDocuments && !inNavigator) timer ||= setTimeout(() => ((timer = 0), look()), 500);
  }
  return isHidden;
};

const usual = (): Context => foreign(document) ?? existing ?? (own ??= standBefore(Kind.Own, new ModelContext()));

const usualTesting = (): object =>
  (testing ??= standBefore(Kind.Testing, new EventTarget(), [
    'registerToolsChangedCallback',
    'listTools',
    'executeTool',
  ]));

/** `holder` is where the page would find one of its own. */
const serve = (target: object, name: string, ours: () => unknown, holder = target): boolean =>
  offer(target, name, look, () => {
    const isHidden = look();
    wish();
    // A polyfill asks before it installs itself.
    void Promise.resolve().then(look);
    return foreign(holder, holder, name) ?? (isHidden ? undefined : ours());
  });

export const offerContexts = (): void => {
  existing = foreign(document) ?? foreign(navigator);
  offer(submissions, 'agentInvoked', look, () => false);
  offer(submissions, 'respondWith', look, () => () => refuse('Not agentInvoked'));
  isOnNavigator = serve(navigator, NAME, usual);
  serve(navigator, NAME + 'Testing', usualTesting);
  serve(window, ModelContext.name, () => usual().constructor);
  // Pages delete the prototype's, where the browser would have it. The document's sees the first
  // use of whatever takes that one's place, such as the browser's own after an origin trial's <meta>.
  isOnDocument = serve(document, NAME, usual) && serve(documents, NAME, usual, document);
};
