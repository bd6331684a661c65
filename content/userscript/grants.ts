// The `GM_` functions that a script was granted, and their `GM.` spellings, which give promises.
import type { Channel } from './channel.ts';
import { basics } from './launch.ts';
import { type Details, Requests } from './requests.ts';
import { Values } from './values.ts';

export function grantedApi(channel: Channel, signal: AbortSignal): object {
  const [values, requests] = [new Values(channel), new Requests(channel)];
  const functions: Record<string, (...given: never[]) => unknown> = {
    addStyle: (css: string) => addStyle(css, signal),
    getValue: values.get.bind(values),
    setValue: values.set.bind(values),
    deleteValue: (key: unknown) => values.set(key, undefined),
    listValues: values.keys.bind(values),
    addValueChangeListener: values.watch.bind(values),
    removeValueChangeListener: values.unwatch.bind(values),
    registerMenuCommand: () => {},
    unregisterMenuCommand: () => {},
  };
  const api = basics();
  const granted = new Set(launch.info.script.grant);
  for (const [name, call] of Object.entries(functions)) {
    if (!granted.has(`GM_${name}`)) continue;
    Object.assign(api, { [`GM_${name}`]: call });
    Object.assign(api.GM, { [name]: async (...given: never[]) => call(...given) });
  }
  if (granted.has('GM_xmlhttpRequest')) {
    const request = (details: Details) => requests.start(details);
    Object.assign(api, { GM_xmlhttpRequest: request });
    Object.assign(api.GM, { xmlHttpRequest: request, xmlhttpRequest: request });
  }
  return api;
}

/** The style goes when the script is replaced. At `document-start` there is no `head` yet. */
function addStyle(css: string, signal: AbortSignal): HTMLStyleElement {
  const style = Object.assign(document.createElement('style'), { textContent: css });
  if (!signal.aborted) (document.head ?? document.documentElement).append(style);
  signal.addEventListener('abort', () => style.remove());
  return style;
}
