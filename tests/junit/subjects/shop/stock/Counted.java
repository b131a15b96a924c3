package shop.stock;

public interface Counted {
    //@ public model instance int count;

    //@ ensures \result == count;
    /*@ pure @*/ int count();

    //@ assignable count;
    //@ ensures count == \old(count) + 1;
    void add(int step);
}
