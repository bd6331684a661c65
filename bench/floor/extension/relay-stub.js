let port;

document.addEventListener('floor-up', ({ detail }) => {
  if (!port) {
    port = chrome.runtime.connect();
    port.onMessage.addListener((lines) => document.dispatchEvent(new CustomEvent('floor-down', { detail: lines })));
  }
  port.postMessage(detail);
});
