/** A place with limited room. The model field lets the contracts count people without saying how. */
public interface Venue {
    //@ public instance model int occupancy;
    //@ public instance invariant 0 <= occupancy && occupancy <= 3;

    /*@ public normal_behavior
      @   requires occupancy < 3;
      @   assignable occupancy;
      @   ensures occupancy == \old(occupancy) + 1;
      @*/
    void admit(int ticket);
}
