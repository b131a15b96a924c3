import java.util.ArrayList;
import java.util.List;

/** A venue that remembers its guests' tickets in order of arrival. */
public class Club implements Venue {
    private /*@ spec_public @*/ final List<Integer> tickets = new ArrayList<>();
    //@ maps tickets.objectState \into occupancy;
    //@ public represents occupancy = tickets.size();

    /*@ public normal_behavior
      @   ensures \fresh(tickets) && occupancy == 0;
      @*/
    public Club() {}

    /*@ also public normal_behavior
      @   requires occupancy < 3;
      @   assignable occupancy;
      @   ensures tickets.get(occupancy - 1) == ticket;
      @   ensures (\forall int i; 0 <= i && i < occupancy - 1; tickets.get(i).equals(\old(tickets.get(i))));
      @ also public exceptional_behavior
      @   requires occupancy == 3;
      @   assignable \nothing;
      @   signals_only IllegalStateException;
      @*/
    @Override
    public void admit(int ticket) {
        if (tickets.size() == 3) {
            throw new IllegalStateException("full");
        }
        tickets.add(ticket);
    }

    /*@ public normal_behavior
      @   ensures \result <==> tickets.contains(ticket);
      @*/
    public /*@ pure @*/ boolean isInside(int ticket) {
        return tickets.contains(ticket);
    }
}
