// A classic script, since a page opened from file:// cannot load modules and must still say so.
const loadStatus = document.getElementById('load-status');

if (location.protocol === 'file:') {
  loadStatus.textContent =
    'Failed: a page opened from file:// cannot start workers. Run `cargo xtask demo` and open the address that it prints.';
} else {
  import('./page.js').then(
    () => (loadStatus.textContent = 'Ready'),
    (error) => (loadStatus.textContent = `Failed: ${error.message}`),
  );
}
