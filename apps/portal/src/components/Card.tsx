import type { ReactNode, Ref } from 'react';

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** The content reaches the edges, as a table does. */
  flush?: boolean;
  ref?: Ref<HTMLElement>;
  children: ReactNode;
}

export function Card({ title, actions, flush, ref, children }: CardProps): ReactNode {
  return (
    <section ref={ref} className="card">
      {title && (
        <div className="card-header">
          <h2>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      {flush ? children : <div className="padded stack">{children}</div>}
    </section>
  );
}
