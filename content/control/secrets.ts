import { isSecret, namesSecret } from '../shared/secret-fields.ts';
import { labelsOf } from './names.ts';
import { isToggle } from './roles.ts';

const REVEALER = /\b(show|hide|reveal|toggle).{0,12}pass/i;

/** A password that was revealed before this script came is known by the button beside it. */
function hasRevealer(field: Element): boolean {
  const next = field.nextElementSibling;
  if (!next || next.querySelector('input')) return false;
  const parts = [next, ...[...next.children].slice(0, 2)];
  return parts.some((it) =>
    REVEALER.test(`${it.getAttribute('aria-label')} ${it.getAttribute('title')} ${it.textContent.slice(0, 40)}`),
  );
}

export function holdsSecret(element: Element): boolean {
  if (!element.matches('input:not([type=submit i], [type=button i]), textarea, select') || isToggle(element))
    return false;
  const root = element.getRootNode();
  const isInSecretHost = root instanceof ShadowRoot && root.host.hasAttribute('name') && namesSecret(root.host, []);
  return (
    isSecret(element, labelsOf(element)) || isInSecretHost || (element.localName === 'input' && hasRevealer(element))
  );
}
