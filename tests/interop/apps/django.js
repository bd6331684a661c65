import { App, installed, PASSWORD, USER } from './app.js';

const PYTHON = installed('python/bin/python');

/** A stock project with 40 users besides its administrator. Every fourth is inactive. */
export class Django extends App {
  static async start() {
    const django = new Django();
    await django.choosePort();
    django.run(PYTHON, '-m', 'django', 'startproject', 'office', '.');
    django.run(PYTHON, 'manage.py', 'migrate');
    django.ask(
      `[User.objects.create_superuser('${USER}', password='${PASSWORD}').id, Group.objects.create(name='Editors').id]`,
    );
    django.ask(
      `[User.objects.create(username=f'user{n:02}', password='!', is_active=n % 4 > 0).id for n in range(40)]`,
    );
    await django.serve(PYTHON, 'manage.py', 'runserver', '--noreload', `127.0.0.1:${django.port}`);
    return django;
  }

  /** The value of a Python expression over its models. */
  ask(expression) {
    const code = `import json\nfrom django.contrib.auth.models import *\nprint(json.dumps(eval(${JSON.stringify(expression)}, locals())))`;
    return JSON.parse(this.run(PYTHON, 'manage.py', 'shell', '--verbosity=0', '-c', code));
  }
}
