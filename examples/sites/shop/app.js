import { PRODUCTS } from './products.js';
import { announce, byId, element, matches, registerTools } from './shared/page.js';

const SVG = 'http://www.w3.org/2000/svg';
const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' }).format;
const quantities = new Map();

function picture({ drawing, hue }) {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', drawing);
  const frame = element('div', { className: 'picture', ariaHidden: 'true' }, svg);
  frame.style.setProperty('--shade', hue);
  return frame;
}

function productCard(product) {
  const add = element('button', { onclick: () => addToCart({ productId: product.id }) }, 'Add to cart');
  return element(
    'li',
    { className: 'card' },
    picture(product),
    element('h3', {}, product.name),
    element('p', { className: 'quiet' }, product.description),
    element('p', { className: 'row' }, element('strong', {}, dollars(product.price)), add),
  );
}

function search({ query = '', maxPrice = Infinity }) {
  const found = PRODUCTS.filter(
    ({ name, description, price }) => matches(query, name, description) && price <= maxPrice,
  );
  const conditions = [query && `matching “${query}”`, maxPrice < Infinity && `up to ${dollars(maxPrice)}`].filter(
    Boolean,
  );
  byId('query').value = query;
  byId('heading').textContent = conditions.length > 0 ? `Gear ${conditions.join(', ')}` : 'All gear';
  byId('products').replaceChildren(...found.map(productCard));
  return { products: found.map(({ id, name, description, price }) => ({ id, name, description, price })) };
}

function showCart() {
  const items = [...quantities].map(([{ id, name, price }, quantity]) => ({ id, name, price, quantity }));
  const total = items.reduce((sum, { price, quantity }) => sum + price * quantity, 0);
  const line = ({ name, price, quantity }) =>
    element('li', { className: 'row' }, `${quantity} × ${name}`, element('span', {}, dollars(price * quantity)));
  byId('cart').replaceChildren(...items.map(line));
  byId('total').textContent = dollars(total);
  return { items, total };
}

function addToCart({ productId, quantity = 1 }) {
  const product = PRODUCTS.find(({ id }) => id === productId);
  if (!product) throw new Error(`There is no product "${productId}". Find its id with search_products.`);
  quantities.set(product, (quantities.get(product) ?? 0) + quantity);
  announce(`Added ${quantity} × ${product.name} to your cart`);
  return showCart();
}

byId('query').addEventListener('input', ({ target }) => search({ query: target.value }));
search({});
showCart();

registerTools(
  {
    name: 'search_products',
    description: 'Search the shop for outdoor gear. Gives the id, name, description and price of each match.',
    inputSchema: {
      type: 'object',
      properties: {
        query: { type: 'string', description: 'Words to look for, such as "headlamp". Empty for all gear.' },
        maxPrice: { type: 'number', minimum: 0, description: 'The highest price, in US dollars.' },
      },
      required: ['query'],
    },
    annotations: { readOnlyHint: true },
    execute: search,
  },
  {
    name: 'add_to_cart',
    description: 'Put a product in the cart. Gives the whole cart and its total.',
    inputSchema: {
      type: 'object',
      properties: {
        productId: { type: 'string', description: 'An id from search_products.' },
        quantity: { type: 'integer', minimum: 1, maximum: 20, default: 1, description: 'How many to add.' },
      },
      required: ['productId'],
    },
    execute: addToCart,
  },
);
