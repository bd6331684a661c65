/** `drawing` is an SVG path in a square of 24. */
export const PRODUCTS = [
  {
    id: 'glowworm-headlamp', name: 'Glowworm Headlamp', price: 34, hue: 95,
    description: '400 lumens, rechargeable, with a red night light.',
    drawing: 'M8 11h8v7H8zM2 13h6M16 13h6M2 16h6M16 16h6M12 8V4M8 8 6 5M16 8l2-3M11 14.5h2',
  },
  {
    id: 'beacon-headlamp', name: 'Beacon Pro Headlamp', price: 79, hue: 55,
    description: '1,100 lumens for running trails after dark.',
    drawing: 'M12 10a4.5 4.5 0 1 0 .01 0M2 14.5h5.5M16.5 14.5H22M12 7V2M8 8 5 4M16 8l3-4M12 13.5v2',
  },
  {
    id: 'burrow-tent', name: 'Burrow Tent', price: 249, hue: 150,
    description: 'Sleeps two, weighs 1.4 kg, stands in three minutes.',
    drawing: 'M2 20 12 4l10 16zM8.5 20l3.5-7 3.5 7M10.5 2 12 4l1.5-2',
  },
  {
    id: 'ramble-pack', name: 'Ramble Daypack', price: 89, hue: 25,
    description: 'A 24-litre backpack with its own rain cover.',
    drawing: 'M5 21V11a6 6 0 0 1 6-6h2a6 6 0 0 1 6 6v10zM10 5V2.5h4V5M8.5 21v-7h7v7M8.5 17h7M10 9.5h4',
  },
  {
    id: 'ember-flask', name: 'Ember Flask', price: 28, hue: 235,
    description: 'Keeps 750 ml of tea hot for twelve hours.',
    drawing: 'M10 2h4v4h-4zM10 6 8 9v13h8V9l-2-3M8 12h8M8 18h8',
  },
  {
    id: 'truenorth-compass', name: 'Truenorth Compass', price: 22, hue: 300,
    description: 'Liquid-filled, with a dial that glows at night.',
    drawing: 'M12 2.5a9.5 9.5 0 1 0 .01 0M16 8l-2.5 5.5L8 16l2.5-5.5z',
  },
];
