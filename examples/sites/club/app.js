import { byId, element } from './shared/page.js';

byId('sign-up').addEventListener('submit', (event) => {
  event.preventDefault();
  const { walker, walk, lift } = Object.fromEntries(new FormData(event.target));
  byId('walkers').append(element('li', {}, `${walker}: ${walk}${lift ? ', with a lift' : ''}`));
  event.target.reset();
});
