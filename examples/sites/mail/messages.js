export const INBOX = [
  {
    id: 'm1', name: 'Owl Ridge Hiking Club', from: 'club@owlridge.example', date: '2030-06-03',
    subject: 'Sunset hike on Saturday',
    body: 'We walk up Owl Ridge on 2030-06-08 from 17:00 to 21:00. We come down in the dark, so bring a headlamp. Reply if you are in!',
  },
  {
    id: 'm2', name: 'Quillbrook Library', from: 'desk@quillbrook.example', date: '2030-06-02',
    subject: 'Your reservation is ready',
    body: 'A Field Guide to Imaginary Birds is waiting at the front desk until Friday.',
  },
  {
    id: 'm3', name: 'Crumb & Kettle Bakery', from: 'hello@crumbkettle.example', date: '2030-06-01',
    subject: 'Sourdough class confirmed',
    body: 'See you on Thursday at 18:00. Aprons and flour are on us; bring a jar for your starter.',
  },
  {
    id: 'm4', name: 'Spoke Street Cycles', from: 'workshop@spokestreet.example', date: '2030-05-30',
    subject: 'Your bicycle is fixed',
    body: 'New chain, new brake pads, and the mysterious rattle is gone. It was an acorn.',
  },
  {
    id: 'm5', name: 'Thistledown Allotments', from: 'plots@thistledown.example', date: '2030-05-28',
    subject: 'Seedling swap on Sunday',
    body: 'We have far too many courgettes again. Bring whatever you have spare, from 10:00.',
  },
];
