const host = chrome.runtime.connectNative('dev.tabmux.floor');
const early = [];
let page;

host.onMessage.addListener((lines) => (page ? page.postMessage(lines) : early.push(lines)));
chrome.runtime.onConnect.addListener((port) => {
  // The cold start is timed to this answer.
  if (port.name === 'panel') {
    port.postMessage('ready');
    return;
  }
  page = port;
  port.onMessage.addListener((lines) => host.postMessage(lines));
  port.onDisconnect.addListener(() => port === page && (page = undefined));
  for (const lines of early.splice(0)) port.postMessage(lines);
});
