export const EVENTS = [
  { id: 'e1', title: 'Plan the week', date: '2030-06-03', start: '09:00', end: '10:30' },
  { id: 'e2', title: 'Collect the bicycle', date: '2030-06-03', start: '16:00', end: '17:30' },
  { id: 'e3', title: 'Design review', date: '2030-06-04', start: '11:00', end: '13:00' },
  { id: 'e4', title: 'Swim', date: '2030-06-05', start: '08:30', end: '10:00' },
  { id: 'e5', title: 'Write the report', date: '2030-06-05', start: '14:00', end: '17:00' },
  { id: 'e6', title: 'Sourdough class', date: '2030-06-06', start: '18:00', end: '20:30' },
  { id: 'e7', title: 'Team lunch', date: '2030-06-07', start: '12:00', end: '13:30' },
  { id: 'e8', title: 'Farmers’ market', date: '2030-06-08', start: '09:00', end: '11:00' },
  { id: 'e9', title: 'Seedling swap', date: '2030-06-09', start: '10:00', end: '12:00' },
];
