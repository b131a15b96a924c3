/** A purse that charges for each withdrawal. One clause is wrong on purpose: overdraft.anim finds it. */
public class FeePurse {
    public static final short FEE = 2;

    //@ public invariant balance >= 0;
    private /*@ spec_public @*/ short balance;

    /*@ public normal_behavior
      @   requires opening >= 0;
      @   ensures balance == opening;
      @*/
    public FeePurse(short opening) {
        balance = opening;
    }

    /*@ public normal_behavior
      @   requires amount > 0;
      @   requires amount <= balance;
      @   assignable balance;
      @   ensures balance == \old(balance) - amount - FEE;
      @*/
    public void withdraw(short amount) {
        balance -= amount + FEE;
    }

    /*@ public normal_behavior
      @   ensures \result == balance;
      @*/
    public /*@ pure @*/ short getBalance() {
        return balance;
    }
}
