/** A first-in, first-out queue of fixed capacity. The oldest item is at index 0. */
public class BoundedQueue {
    //@ public invariant 0 <= size && size <= items.length;
    private /*@ spec_public @*/ final int[] items;
    private /*@ spec_public @*/ int size;

    /*@ public normal_behavior
      @   requires 1 <= capacity && capacity <= 100;
      @   ensures \fresh(items) && items.length == capacity && size == 0;
      @*/
    public BoundedQueue(int capacity) {
        items = new int[capacity];
    }

    /*@ public normal_behavior
      @   requires size < items.length;
      @   assignable size, items[size];
      @   ensures size == \old(size) + 1 && items[\old(size)] == item;
      @ also public exceptional_behavior
      @   requires size == items.length;
      @   assignable \nothing;
      @   signals_only IllegalStateException;
      @*/
    public void add(int item) {
        if (size == items.length) {
            throw new IllegalStateException("full");
        }
        items[size++] = item;
    }

    /*@ public normal_behavior
      @   requires size > 0;
      @   assignable size, items[*];
      @   ensures \result == \old(items[0]) && size == \old(size) - 1;
      @   ensures (\forall int i; 0 <= i && i < size; items[i] == \old(items[i + 1]));
      @*/
    public int remove() {
        int oldest = items[0];
        size--;
        System.arraycopy(items, 1, items, 0, size);
        return oldest;
    }

    /*@ public normal_behavior
      @   ensures \result <==> (\exists int i; 0 <= i && i < size; items[i] == item);
      @*/
    public /*@ pure @*/ boolean contains(int item) {
        for (int i = 0; i < size; i++) {
            if (items[i] == item) {
                return true;
            }
        }
        return false;
    }
}
