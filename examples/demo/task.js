// One errand across the demo sites. A model would choose these calls; here a script does,
// so that the demo needs no API key. Each call uses what an earlier one returned.

/** `use(site, tool, args)` calls a site's tool and gives the object that it returned. */
export async function joinTheHike(use) {
  const {
    messages: [invitation],
  } = await use('mail', 'search_inbox', { query: 'hike' });
  const [, date, start, end] = /on (\S+) from (\S+) to ([\d:]+)/.exec(invitation.body);

  const { events } = await use('calendar', 'list_events', { date });
  const clash = events.find((event) => event.start < end && start < event.end);
  if (clash) throw new Error(`The hike clashes with ${clash.title}.`);
  await use('calendar', 'create_event', { title: invitation.subject, date, start, end });

  const {
    products: [lamp],
  } = await use('shop', 'search_products', { query: 'headlamp', maxPrice: 50 });
  await use('shop', 'add_to_cart', { productId: lamp.id, quantity: 1 });

  const body = `Count me in. I will be there at ${start} with my new ${lamp.name}.`;
  await use('mail', 'send_email', { to: invitation.from, subject: `Re: ${invitation.subject}`, body });
}

/** The club's site has no tools. `call(name, args)` calls one of Tabmux's own and gives its result. */
export async function signUp(call, { url }) {
  await call('request_access', { url, reason: 'To sign you up for the hike', control: true });
  const { tabs } = (await call('list_tabs', {})).structuredContent;
  const { tab } = tabs.find((it) => it.control);
  const outline = (await call('page_read', { tab })).content[0].text;
  const refOf = (role) => new RegExp(`${role} ".*" \\[(e\\d+)]`).exec(outline)[1];
  const steps = [
    { do: 'fill', target: refOf('textbox'), value: 'Me' },
    { do: 'select', target: refOf('combobox'), value: 'Sunset hike on Saturday' },
    { do: 'check', target: refOf('checkbox') },
    { do: 'click', target: refOf('button') },
  ];
  await call('page_act', { tab, steps });
  return { tab, steps };
}

/** Keeps the steps that have just worked as a tool, and gives its name. */
export async function teach(call, { tab, steps: [fill, ...rest] }) {
  const walker = { type: 'string', description: 'Who is coming.' };
  const saved = await call('save_tool', {
    tab,
    name: 'sign_up',
    description: 'Signs somebody up for the sunset hike, with a lift.',
    inputSchema: { type: 'object', required: ['walker'], properties: { walker } },
    steps: [{ ...fill, value: '{{walker}}' }, ...rest, { do: 'read', target: 'css=#walkers', as: 'walkers' }],
  });
  return /Saved as "(.*?)"/.exec(saved.content[0].text)[1];
}

export const TASK = 'Find the hiking invitation, put it in the calendar, get a headlamp, reply, and sign up.';

/** For each site, the element that shows the task's effect, and what it then says. */
export const EFFECTS = {
  mail: ['#sent', 'Re: Sunset hike on Saturday'],
  calendar: ['#week', 'Sunset hike on Saturday'],
  shop: ['#cart', '1 × Glowworm Headlamp'],
  club: ['#walkers', 'Me: Sunset hike on Saturday, with a lift'],
};
