import { scrolls } from './roles.ts';
import { ancestry, isDrawn, queryAll } from './tree.ts';
import type { ScrollTo, Scrolled } from './wire.ts';

/** A little of what was in view stays there. */
const PAGE_SHARE = 0.9;

const canScroll = (element: Element): boolean => scrolls(element, getComputedStyle(element));
const room = (area: Element): { top: number; left: number } => ({
  top: area.scrollHeight - area.clientHeight,
  left: area.scrollWidth - area.clientWidth,
});

export function percentOf(area: Element): number {
  const { top, left } = room(area);
  return Math.round(100 * Math.min(1, Math.abs(top > 4 ? area.scrollTop / top : area.scrollLeft / left || 0)));
}

/** The page or, in an app that fills the window, its largest pane. */
function mainArea(): Element {
  const page = document.scrollingElement ?? document.documentElement;
  if (room(page).top > 4) return page;
  const size = (area: Element): number => area.clientWidth * area.clientHeight;
  const panes = queryAll('*').filter((it) => room(it).top > 4 && canScroll(it) && isDrawn(it));
  return panes.toSorted((one, other) => size(other) - size(one))[0] ?? page;
}

function move(area: Element, to: ScrollTo): void {
  const behavior = 'instant';
  if (typeof to === 'object') {
    const { top, left } = room(area);
    return area.scrollTo({
      behavior,
      ...(top > 4 ? { top: (top * to.percent) / 100 } : { left: (left * to.percent) / 100 }),
    });
  }
  const share = to === 'up' || to === 'left' ? -PAGE_SHARE : PAGE_SHARE;
  const isSideways = to === 'left' || to === 'right';
  area.scrollBy({
    behavior,
    ...(isSideways ? { left: share * area.clientWidth } : { top: share * area.clientHeight }),
  });
}

export function scroll(element: Element | null, to: ScrollTo | null): Scrolled {
  const area = ancestry(element).find(canScroll) ?? (element && queryAll('*', element).find(canScroll)) ?? mainArea();
  const before = [area.scrollTop, area.scrollLeft].join();
  if (element && !to && !element.contains(area)) element.scrollIntoView({ block: 'center', behavior: 'instant' });
  else move(area, to ?? 'down');
  const hasMoved = before !== [area.scrollTop, area.scrollLeft].join();
  // The browser sends this with the next frame, and a hidden page has none.
  if (hasMoved && document.hidden) {
    (area === document.scrollingElement ? document : area).dispatchEvent(
      new Event('scroll', { bubbles: area === document.scrollingElement }),
    );
  }
  return { hasMoved, percent: percentOf(area) };
}
