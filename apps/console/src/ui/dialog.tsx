import { useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Failure, submitTo } from './components.js';

interface Props {
  readonly title: string;
  /** The label of the submit button. */
  readonly action: string;
  readonly isDisabled?: boolean;
  readonly error?: Error | null;
  readonly onSubmit: () => void;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

export function Dialog(props: Props): ReactNode {
  const { title, action, isDisabled, error, onSubmit, onClose, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    // The browser restores the focus only if the dialog is closed before it is removed from the page.
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.closest<HTMLElement>('[data-index]')?.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onCancel={onClose}>
      <form className="form" onSubmit={submitTo(onSubmit)}>
        <h2 id={heading}>{title}</h2>
        {children}
        <Failure error={error} />
        <footer className="buttons">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button className="primary" disabled={isDisabled}>
            {action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
