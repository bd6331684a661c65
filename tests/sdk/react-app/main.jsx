import { workerClient } from '@tabmux/sdk';
import { StrictMode, useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useWebMCP } from 'usewebmcp';

const OPTIONS = Object.fromEntries(new URLSearchParams(location.search));

function Cart() {
  const [items, setItems] = useState([]);
  useWebMCP({
    name: 'add_to_cart',
    description: 'Adds an item',
    inputSchema: { type: 'object', properties: { item: { type: 'string' } }, required: ['item'] },
    execute({ item }) {
      if (item === 'moon') throw new Error('Out of stock');
      setItems((earlier) => [...earlier, item]);
      return { added: item };
    },
  });
  return <output>{items.join()}</output>;
}

function Shop() {
  const [hasCart, setHasCart] = useState(true);
  useEffect(() => {
    workerClient.init(OPTIONS).then((client) => {
      client.startTracking();
      return client.registerTool({ name: 'opening_hours', description: 'Says when', execute: () => 'Always' });
    });
    return () => workerClient.close();
  }, []);
  return (
    <>
      <button onClick={() => setHasCart(!hasCart)}>Cart</button>
      {hasCart && <Cart />}
    </>
  );
}

createRoot(document.getElementById('root')).render(
  <StrictMode>
    <Shop />
  </StrictMode>,
);
